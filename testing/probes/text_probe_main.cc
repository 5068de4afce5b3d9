// Lets the Python tests drive the text code.
//
//   text_probe tokenize MODEL MAX_LENGTH   a JSON pair of texts a line in; its ids and type ids out
//   text_probe order ROWS EPOCHS           the order of each epoch at seed 1, on a line each
//   text_probe read FILE                   each row of a data file

#include <iostream>
#include <numeric>

#include "absl/strings/str_join.h"
#include "distributed/base/input_error.h"
#include "models/io/json.h"
#include "models/text/model_folder.h"
#include "models/text/tokenizer/tokenizer.h"
#include "trainers/data/text/mixture.h"
#include "trainers/data/text/pair_reader.h"

namespace lockstep {
namespace {

void Tokenize(const std::string& model, int max_length) {
  const FoundModel found(model, HubOptions::FromEnvironment(CurrentEnvironment()),
                         /*may_lack_owner=*/true);
  const Tokenizer tokenizer(ModelFolder::Open(found).tokenizer);
  for (std::string line; std::getline(std::cin, line);) {
    const Value::List texts = ParseJson(line).value().AsList();
    Value::List ids;
    Value::List type_ids;
    for (const Token& token :
         tokenizer.EncodePair(texts.at(0).AsString(), texts.at(1).AsString(), max_length)) {
      ids.emplace_back(int64_t{token.id});
      type_ids.emplace_back(int64_t{token.type_id});
    }
    std::cout << ToJson(Value::List{ids, type_ids}) << "\n";
  }
}

void PrintOrders(int rows, int epochs) {
  WeightedSource all{std::vector<int64_t>(rows)};
  std::iota(all.rows.begin(), all.rows.end(), 0);
  for (int epoch = 0; epoch < epochs; ++epoch)
    std::cout << absl::StrJoin(MixEpoch({all}, 1, epoch), " ") << "\n";
}

void PrintRows(const std::string& path) {
  for (const Pair& row : ReadPairs(path, {}).rows) {
    std::cout << ToJson(Value::List{std::string(row.premise()), std::string(row.hypothesis()),
                                    NameOf(row.label)})
              << "\n";
  }
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.at(0) == "tokenize") lockstep::Tokenize(words.at(1), std::stoi(words.at(2)));
  if (words.at(0) == "order") lockstep::PrintOrders(std::stoi(words.at(1)), std::stoi(words.at(2)));
  if (words.at(0) == "read") lockstep::PrintRows(words.at(1));
} catch (const lockstep::InputError& error) {
  std::cerr << "error: " << error.what() << "\n";
  return 2;
}
