#include "trainers/retrieval/search_result.h"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "distributed/base/log.h"
#include "models/io/value.h"
#include "trainers/inference/answer_writer.h"
#include "trainers/retrieval/nearest.h"
#include "trainers/retrieval/retrieval_scores.h"
#include "trainers/targets/target.h"

namespace lockstep {

void SearchResult::LogScores(std::string_view title) const {
  const RetrievalScores scores(hits, relevant);
  if (scores.queries > 0) LogProgress(absl::StrCat("=> ", title, ": ", scores.Text()));
}

void SearchResult::Write(int64_t top_k, AnswerWriter& writer) const {
  const bool is_scored = !std::ranges::all_of(relevant, &std::vector<int64_t>::empty);
  Names added = {"rank", "score"};
  added.insert(added.end(), document_columns.begin(), document_columns.end());
  if (is_scored) added.emplace_back("relevant");
  writer.Start(query_columns, added);

  for (size_t query = 0; query < queries.size(); ++query) {
    for (int64_t rank = 1; const Hit& hit : hits[query] | std::views::take(top_k)) {
      Value::List cells = {rank++, Rounded(hit.score)};
      std::ranges::copy(documents.at(hit.document), std::back_inserter(cells));
      if (is_scored) cells.emplace_back(std::ranges::binary_search(relevant[query], hit.document));
      writer.Write(writer.Line(query_columns, queries[query], cells));
    }
    writer.Flush();
  }
  writer.Finish();
}

}  // namespace lockstep
