#include "trainers/retrieval/search_texts.h"

#include <torch/types.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "distributed/base/progress_bar.h"
#include "models/io/json.h"
#include "models/io/value.h"
#include "trainers/data/tables/columns.h"
#include "trainers/data/text/pair_columns.h"
#include "trainers/data/text/text_rows.h"
#include "trainers/data/text/text_table.h"
#include "trainers/inference/answer_writer.h"
#include "trainers/retrieval/answer_index.h"
#include "trainers/retrieval/nearest.h"
#include "trainers/text/sentences/sentence_model.h"

namespace lockstep {
namespace {

TextTable OpenTable(const std::filesystem::path& path, PairFormat format, const std::string& column,
                    TextRole role) {
  format.columns.premise = column;
  format.role = role;
  return {path, format, column};
}

class Searcher {
 public:
  Searcher(SentenceModel& model, const TextSearch& search)
      : model_(model),
        search_(search),
        corpus_(OpenTable(search.corpus, search.format, search.format.columns.premise,
                          TextRole::kDocuments)),
        queries_(OpenTable(search.queries, search.format, search.query_column, TextRole::kQueries)),
        id_column_(corpus_.Column(search.id_column,
                                  {"id", "_id", "document_id", "doc_id", "passage_id", "pid"})),
        answer_column_(AnswerColumn()) {}

  TextResult Run() {
    ReadQueries();
    FindRightAnswers();

    size_t most_right = 0;
    for (const auto& right : result_.relevant) most_right = std::max(most_right, right.size());
    const int64_t for_negatives =
        search_.hard_negatives == 0 ? 0 : search_.hard_negatives + most_right;
    Nearest nearest(EmbedQueries(), std::max(search_.count, for_negatives) + 1,
                    model_.steps().similarity);
    StreamCorpus(nearest);
    result_.hits = nearest.Hits();
    for (size_t query = 0; query < result_.hits.size(); ++query) {
      const bool is_blank = IsBlank(result_.query_texts[query]);
      std::erase_if(result_.hits[query],
                    [&](const Hit& hit) { return is_blank || hit.document == OwnDocument(query); });
    }

    FetchDocuments();
    result_.LogScores("by embeddings");
    return std::move(result_);
  }

 private:
  // A table of pairs has each right answer's text in the column that the corpus has too.
  std::optional<size_t> AnswerColumn() const {
    const std::string& texts = corpus_.columns()[corpus_.text_column()];
    const std::optional<size_t> column =
        queries_.Column(search_.answer_column, {"relevant", "relevant_ids", "document_id", "doc_id",
                                                "passage_id", "corpus_id", "positive", texts});
    return column == queries_.text_column() ? std::nullopt : column;
  }

  Value IdOf(const TextTable::Rows& rows, size_t i) const {
    return id_column_ ? rows.cells[i][*id_column_] : Value(rows.first + static_cast<int64_t>(i));
  }

  // Returns the row in which the corpus first has the text, or -1.
  int64_t DocumentOf(const std::string& text) const {
    const auto found = first_rows_.find(std::hash<std::string>()(text));
    return found == first_rows_.end() ? -1 : found->second;
  }

  // Where a table is searched for its own texts, a query does not find itself.
  int64_t OwnDocument(size_t query) const {
    return searches_itself_ ? DocumentOf(result_.query_texts[query]) : -1;
  }

  void ReadQueries() {
    result_.query_columns = queries_.columns();
    result_.document_columns = {"document_id", "document"};
    queries_.ForEach([&](TextTable::Rows& rows) {
      std::ranges::move(rows.texts, std::back_inserter(result_.query_texts));
      std::ranges::move(rows.cells, std::back_inserter(result_.queries));
    });
    searches_itself_ = std::filesystem::equivalent(search_.corpus, search_.queries) &&
                       corpus_.text_column() == queries_.text_column();
  }

  // Returns a column, other than the texts', in which the row has a wanted number that is not its
  // own.
  std::optional<size_t> ColumnOfOtherId(const TextTable::Rows& rows, size_t i,
                                        const AnswerIndex& answers) const {
    for (size_t column = 0; column < rows.cells[i].size(); ++column) {
      const std::string name = TextOf(rows.cells[i][column]);
      if (column != corpus_.text_column() && ColumnNumber(name) && answers.IsWanted(name) &&
          name != TextOf(IdOf(rows, i)))
        return column;
    }
    return std::nullopt;
  }

  // The answers are all ids or all texts, whichever answers more queries. It also finds the
  // corpus's distinct texts.
  AnswerIndex IndexAnswers() {
    Value::List answers;
    for (const Value::List& row : result_.queries)
      answers.push_back(answer_column_ ? row[*answer_column_] : Value());
    AnswerIndex by_id(answers), by_text(answers);
    std::optional<size_t> other_ids;
    corpus_.ForEach([&](TextTable::Rows& rows) {
      for (size_t i = 0; i < rows.texts.size(); ++i) {
        if (IsBlank(rows.texts[i])) continue;
        const int64_t document =
            first_rows_.emplace(std::hash<std::string>()(rows.texts[i]), rows.first + i)
                .first->second;
        by_id.Add(TextOf(IdOf(rows, i)), document);
        by_text.Add(rows.texts[i], document);
        if (!id_column_ && !other_ids) other_ids = ColumnOfOtherId(rows, i, by_id);
      }
    });
    if (first_rows_.empty())
      throw InputError("cannot use ", search_.corpus.string(), ": it has no texts");
    if (!answer_column_) return by_id;

    const std::string& name = queries_.columns()[*answer_column_];
    const bool is_named_for_texts =
        name == "positive" || name == corpus_.columns()[corpus_.text_column()];
    const int64_t lead = by_text.CountAnswered() - by_id.CountAnswered();
    if (lead > 0 || (lead == 0 && is_named_for_texts)) return by_text;
    if (!other_ids) return by_id;
    throw InputError("the right answers may be rows' numbers in ", search_.corpus.string(),
                     ", or values of its column ", DescribeColumn(corpus_.columns(), *other_ids),
                     "; name the column that they mean with --id_column");
  }

  // A query that is in several rows has the answers of all of them.
  void FindRightAnswers() {
    const AnswerIndex answers = IndexAnswers();
    std::unordered_map<std::string_view, std::set<int64_t>> by_query;
    for (size_t query = 0; query < result_.queries.size(); ++query)
      by_query[result_.query_texts[query]].merge(answers.DocumentsOf(query));
    int64_t answered = 0;
    for (size_t query = 0; query < result_.queries.size(); ++query) {
      std::set<int64_t>& right = by_query[result_.query_texts[query]];
      right.erase(OwnDocument(query));
      result_.relevant.emplace_back(right.begin(), right.end());
      answered += right.empty() ? 0 : 1;
    }
    ReportAnswers(answered);
  }

  void ReportAnswers(int64_t answered) const {
    LogProgress(absl::StrCat("=> searching ", first_rows_.size(), " distinct texts for ",
                             queries_.size(), " queries; a document's id is ",
                             id_column_ ? "from " + DescribeColumn(corpus_.columns(), *id_column_)
                                        : "its row's number from 0"));
    if (answered == 0 && (search_.hard_negatives > 0 || !search_.answer_column.empty())) {
      throw InputError(
          "no query has a right answer in ", search_.corpus.string(),
          "; --answer_column must have each one's text, or its id in the corpus's --id_column");
    }
    if (!answer_column_) return;
    const std::string column = DescribeColumn(queries_.columns(), *answer_column_);
    LogProgress("=> the right answers are from " + column);
    if (answered < queries_.size())
      LogWarning(absl::StrCat(queries_.size() - answered, " queries are not scored, as their ",
                              column, " is no document's id or text"));
  }

  at::Tensor EmbedQueries() {
    constexpr size_t kAtOnce = 4096;
    const std::string prompt = model_.steps().QueryPrompt();
    std::vector<at::Tensor> parts;
    ProgressBar bar("embedding queries", queries_.size());
    for (std::span<const std::string> left = result_.query_texts; !left.empty();) {
      const auto some = left.first(std::min(kAtOnce, left.size()));
      parts.push_back(model_.Embed(some, prompt));
      left = left.subspan(some.size());
      bar.Advance(std::ssize(some));
    }
    model_.WarnOfTruncation("queries");
    return at::cat(parts).to(model_.device());
  }

  void StreamCorpus(Nearest& nearest) {
    const std::string prompt = model_.steps().DocumentPrompt();
    ProgressBar bar("searching", corpus_.size());
    int64_t windowed = 0;
    corpus_.ForEach([&](TextTable::Rows& rows) {
      std::vector<std::string> texts;
      std::vector<int64_t> documents;
      for (int64_t row = rows.first; const std::string& text : rows.texts) {
        if (DocumentOf(text) == row) {
          const auto windows = search_.windows ? model_.tokenizer().Windows(text, prompt)
                                               : std::vector<std::string_view>{text};
          texts.insert(texts.end(), windows.begin(), windows.end());
          documents.resize(texts.size(), row);
          windowed += windows.size() > 1 ? 1 : 0;
        }
        ++row;
      }
      nearest.Add(model_.Embed(texts, prompt), documents);
      bar.Advance(std::ssize(rows.texts));
    });
    if (windowed > 0)
      LogProgress(
          absl::StrCat("=> ", windowed, " long documents score as the nearest of their windows"));
    if (!search_.windows) model_.WarnOfTruncation("documents");
  }

  void FetchDocuments() {
    for (size_t query = 0; query < result_.hits.size(); ++query) {
      for (const Hit& hit : result_.hits[query]) result_.documents[hit.document];
      if (search_.hard_negatives == 0) continue;
      for (const int64_t document : result_.relevant[query]) result_.documents[document];
    }
    corpus_.ForEach([&](TextTable::Rows& rows) {
      for (size_t i = 0; i < rows.texts.size(); ++i) {
        const auto found = result_.documents.find(rows.first + static_cast<int64_t>(i));
        if (found != result_.documents.end()) found->second = {IdOf(rows, i), rows.texts[i]};
      }
    });
  }

  SentenceModel& model_;
  const TextSearch& search_;
  TextTable corpus_, queries_;
  std::optional<size_t> id_column_, answer_column_;
  bool searches_itself_ = false;
  std::unordered_map<size_t, int64_t> first_rows_;  // By the hash of the text.
  TextResult result_;
};

}  // namespace

TextResult SearchTexts(SentenceModel& model, const TextSearch& search) {
  return Searcher(model, search).Run();
}

void WriteHardNegatives(const TextResult& result, int64_t count, AnswerWriter& writer) {
  const Names own = {"query", "positive"};
  Names added;
  while (std::ssize(added) < count) added.push_back(absl::StrCat("negative_", added.size() + 1));
  writer.Start(own, added);
  std::unordered_set<std::string_view> written;
  for (size_t query = 0; query < result.hits.size(); ++query) {
    const std::string& text = result.query_texts[query];
    if (!written.insert(text).second) continue;
    Value::List negatives;
    for (const Hit& hit : result.hits[query]) {
      if (!std::ranges::binary_search(result.relevant[query], hit.document))
        negatives.emplace_back(DocumentText(result, hit.document));
    }
    negatives.resize(count);
    for (const int64_t document : result.relevant[query])
      writer.Write(writer.Line(own, {text, DocumentText(result, document)}, negatives));
    writer.Flush();
  }
  writer.Finish();
}

}  // namespace lockstep
