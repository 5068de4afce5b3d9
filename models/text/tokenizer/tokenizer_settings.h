#ifndef LOCKSTEP_MODELS_TEXT_TOKENIZER_TOKENIZER_SETTINGS_H_
#define LOCKSTEP_MODELS_TEXT_TOKENIZER_TOKENIZER_SETTINGS_H_
#include <string>

#include "models/io/value.h"

// Applies what tokenizer_config.json says beyond WithSettings.

namespace lockstep {

// Returns the model family whose vocabulary files the tokenizer's class reads, or "" if the class
// is not named or needs a tokenizer.json. Throws InputError if it is not supported.
std::string FamilyOfClass(const Value& settings, bool has_tokenizer_json);

// Adds the tokens of `added_tokens_decoder`, of added_tokens.json, and the special ones that the
// settings name, to a tokenizer.json. Throws InputError.
Value WithAddedTokens(Value description, const Value& settings, const Value& added_tokens_file);

// Throws an InputError that names a setting that the description does not follow.
void RequireAgreement(const Value& description, const Value& settings);

// Returns false if transformers would give the model no token types.
bool GivesTokenTypes(const Value& settings);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_TEXT_TOKENIZER_TOKENIZER_SETTINGS_H_
