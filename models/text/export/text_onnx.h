// Writes text models for ONNX Runtime. The graphs take input_ids, attention_mask and, if the model
// reads them, token_type_ids, as a tokenizer gives them with its padding on the right.

#ifndef LOCKSTEP_MODELS_TEXT_EXPORT_TEXT_ONNX_H_
#define LOCKSTEP_MODELS_TEXT_EXPORT_TEXT_ONNX_H_

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "models/text/model_folder.h"
#include "models/text/sentence_folder.h"
#include "models/text/text_network.h"

namespace lockstep {

// Each file has its path and its bytes.
using ExportedFiles = std::vector<std::pair<std::filesystem::path, std::string>>;

// Has the tokenizer's files tell other programs to cut texts at this length, and to pad on the
// right.
void StateTruncation(ModelFolder& model, int64_t max_length);

// A file in int8 also stores the word embeddings so. This gives the network those values.
void RoundWordsAsExported(const TextNetwork& network);

// These return the graph under the name `file`, and what a runtime needs beside it: the tokenizer,
// the config, and the steps of sentence-transformers. They throw InputError.

// Its output is `logits`, in the order of the config's classes.
ExportedFiles ClassifierAsOnnx(const ModelFolder& model, int64_t outputs,
                               const std::filesystem::path& file, bool int8);

// Its outputs are `last_hidden_state` and `sentence_embedding`.
ExportedFiles SentenceEncoderAsOnnx(const SentenceFolder& model, const std::filesystem::path& file,
                                    bool int8);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_TEXT_EXPORT_TEXT_ONNX_H_
