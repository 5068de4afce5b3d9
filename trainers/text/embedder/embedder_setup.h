#ifndef LOCKSTEP_TRAINERS_TEXT_EMBEDDER_EMBEDDER_SETUP_H_
#define LOCKSTEP_TRAINERS_TEXT_EMBEDDER_EMBEDDER_SETUP_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "distributed/launch.h"
#include "models/text/parts/text_config.h"
#include "models/text/sentence_folder.h"
#include "models/text/tokenizer/pair_template.h"
#include "trainers/data/text/sentence_set.h"
#include "trainers/data/text/sources.h"
#include "trainers/engine/task.h"
#include "trainers/text/embedder/embedder_options.h"
#include "trainers/text/embedder/scored_set.h"

namespace lockstep {

// The embedder's opened files, with their texts as tokens.
class EmbedderSetup {
 public:
  // Reads the data first, so that a mistake in it shows before a download. It logs what it has
  // read. Communicates, and throws InputError.
  EmbedderSetup(const TaskContext& context, EmbedderOptions embedder_options);

  std::span<const Token> TokensOf(int32_t text, bool as_document) const {
    return (as_document && !document_tokens_.empty() ? document_tokens_ : query_tokens_)[text];
  }

  EmbedderOptions options;
  TextPool texts;
  std::vector<SentenceSet> train;
  std::vector<ScoredSet> eval, test;
  SentenceFolder model;
  TextConfig config;
  std::string train_fingerprint, eval_fingerprint;

 private:
  using Tokens = std::vector<std::vector<Token>>;

  void ReadTrainingSets(bool is_demo);
  void HoldOut();
  void WarnOfOverlap(const ScoredSet& set) const;
  std::vector<ScoredSet> ReadScoredSets(const char* role, const std::vector<Source>& sources);
  void Tokenize(const Rank& rank);

  Tokens query_tokens_;
  Tokens document_tokens_;  // It is empty unless documents have a prompt of their own.
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_EMBEDDER_EMBEDDER_SETUP_H_
