#include "trainers/text/embedder/embedder_scorer.h"

#include <torch/types.h>

#include <algorithm>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "distributed/base/printable.h"
#include "distributed/base/progress_bar.h"
#include "distributed/base/share.h"
#include "models/io/value.h"
#include "models/text/parts/packed_batch.h"
#include "models/text/sentence_steps.h"
#include "models/text/tokenizer/pair_template.h"
#include "models/text/tokenizer/unicode.h"
#include "trainers/data/text/sentence_set.h"
#include "trainers/engine/objective.h"
#include "trainers/engine/task.h"
#include "trainers/retrieval/nearest.h"
#include "trainers/run/report/html.h"
#include "trainers/text/embedder/scored_set.h"
#include "trainers/text/embedder/set_scores.h"
#include "trainers/text/predict/batch_scorer.h"

namespace lockstep {
namespace {

// Embeds each distinct sequence once.
Embeddings Embed(const EmbedderScorer& scorer, const ScoredSet& set) {
  constexpr int64_t kAtOnce = 2048;
  Sequences sequences;
  std::unordered_map<const Token*, int64_t> rows;
  const auto rows_of = [&](const std::vector<int32_t>& texts, bool as_documents) {
    std::vector<int64_t> found;
    for (const int32_t text : texts) {
      const std::span<const Token> tokens = scorer.setup.TokensOf(text, as_documents);
      const auto [entry, is_new] = rows.emplace(tokens.data(), std::ssize(sequences));
      if (is_new) sequences.push_back(tokens);
      found.push_back(entry->second);
    }
    return at::tensor(found);
  };
  const at::Tensor queries = rows_of(set.queries, /*as_documents=*/false);
  const at::Tensor documents = rows_of(set.documents, set.has_documents);

  const TaskContext& context = scorer.context;
  const Share mine = context.rank.group.ShareOf(std::ssize(sequences));
  const EvalMode mode(context.run.eval_precision);
  std::vector<at::Tensor> parts = {at::empty({0, scorer.model.dimension()}, at::kDouble)};
  ProgressBar bar("evaluating", mine.size());
  for (int64_t first = mine.begin; first < mine.end; first += kAtOnce, bar.Advance(kAtOnce)) {
    const Sequences some(sequences.begin() + first,
                         sequences.begin() + std::min(mine.end, first + kAtOnce));
    parts.push_back(ScoreInBatches(scorer.model, some, mode, std::nullopt));
  }
  const at::Tensor own = at::cat(parts).to(context.placement.device, context.placement.dtype);
  const at::Tensor all = context.rank.group.AllGather(own, std::ssize(sequences)).cpu();
  return {all.index_select(0, queries), all.index_select(0, documents)};
}

Html ShowNeighbours(const ScoredSet& set, const Embeddings& embeddings, const TextPool& texts) {
  constexpr int64_t kQueriesShown = 12, kHitsShown = 3;
  constexpr size_t kLongestShown = 300;
  const auto show = [&](int32_t text) {
    const std::u32string whole = DecodeUtf8(texts[text]);
    return whole.size() > kLongestShown ? EncodeUtf8(whole.substr(0, kLongestShown)) + "..."
                                        : texts[text];
  };

  const auto hits =
      HitsOf(set, {embeddings.queries.slice(0, 0, kQueriesShown), embeddings.documents});
  std::vector<std::vector<std::string>> table = {
      {"text", "its nearest", "cosine", set.is_similarity() ? "its pair's score" : "right"}};
  for (size_t query = 0; query < hits.size(); ++query) {
    for (const Hit& hit : hits[query] | std::views::take(kHitsShown)) {
      const bool is_right = std::ranges::binary_search(set.relevant[query], hit.document);
      const std::string mark = set.is_similarity() ? absl::StrCat(set.scores[query]) : "yes";
      table.push_back({&hit == hits[query].data() ? show(set.queries[query]) : "",
                       show(set.documents[hit.document]), absl::StrFormat("%.3f", hit.score),
                       is_right ? mark : ""});
    }
  }
  return Html::Element("h2", "Nearest neighbours in " + set.name) + Html::Table(table);
}

}  // namespace

SentenceScore EmbedderScorer::Score(const ScoredSet& set) const {
  const Embeddings embeddings = Embed(*this, set);
  Report report = ReportOf(set, embeddings);
  const std::string summary = report.line;
  report.line = absl::StrCat(" * ", Printable(set.name), ": ", summary);
  for (const int64_t dimension : dimensions | std::views::drop(1)) {
    const Report cut = ReportOf(set, embeddings.Cut(dimension));
    absl::StrAppend(&report.line, "\n   with ", dimension, " dimensions: ", cut.line);
    report.fields.emplace_back(absl::StrCat(cut.fields[0].first.AsString(), "_", dimension),
                               cut.fields[0].second);
  }
  report.fields.insert(report.fields.begin(), {"name", set.name});
  report.fields.emplace_back("verdict", Value::List(1, "the scores are " + summary));
  return {report, ShowNeighbours(set, embeddings, setup.texts)};
}

}  // namespace lockstep
