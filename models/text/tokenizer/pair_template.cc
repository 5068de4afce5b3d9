#include "models/text/tokenizer/pair_template.h"

#include <algorithm>

#include "distributed/base/input_error.h"

namespace lockstep {

PairTemplate::PairTemplate(const Value& description, bool odd_token_to_first)
    : odd_token_to_first_(odd_token_to_first) {
  Read(description);
  const auto id = [](const Token& slot) { return slot.id; };
  if (std::ranges::count(slots_, kFirst, id) != 1 || std::ranges::count(slots_, kSecond, id) != 1) {
    throw InputError("its post-processor does not say how to join a pair of texts");
  }
}

void PairTemplate::Read(const Value& description) {
  const std::string type = description.Or("type", "null").AsString();
  const auto number = [](const Value& value) { return static_cast<int32_t>(value.AsInt()); };
  if (type == "Sequence") {
    for (const Value& step : description.At("processors").AsList()) Read(step);
  } else if (type == "BertProcessing" || type == "RobertaProcessing") {
    const auto id = [&](const char* name) {
      const Value::List& token = description.At(name).AsList();
      return number(token.size() == 2 ? token[1] : Value());
    };
    slots_ = {{id("cls"), 0}, {kFirst, 0}, {id("sep"), 0}};
    single_slots_ = slots_;
    const bool roberta = type == "RobertaProcessing";
    if (roberta) slots_.push_back({id("sep"), 0});
    slots_.insert(slots_.end(), {{kSecond, roberta ? 0 : 1}, {id("sep"), roberta ? 0 : 1}});
  } else if (type == "TemplateProcessing") {
    for (const auto& [key, slots] : {std::pair("pair", &slots_), {"single", &single_slots_}}) {
      const Value pieces = description.Or(key, Value::List());
      for (const Value& piece : pieces.AsList()) {
        if (const Value* text = piece.Find("Sequence")) {
          slots->push_back(
              {text->At("id").AsString() == "A" ? kFirst : kSecond, number(text->At("type_id"))});
          continue;
        }
        const Value& special = piece.At("SpecialToken");
        for (const Value& id :
             description.At("special_tokens").At(special.At("id").AsString()).At("ids").AsList()) {
          slots->push_back({number(id), number(special.At("type_id"))});
        }
      }
    }
  } else if (type != "ByteLevel") {  // ByteLevel only adjusts offsets.
    throw InputError("its post-processor ", type, " is not supported");
  }
}

void PairTemplate::DropTokenTypes() {
  for (std::vector<Token>* slots : {&slots_, &single_slots_}) {
    for (Token& slot : *slots) slot.type_id = 0;
  }
}

std::vector<Token> PairTemplate::Join(TokenIds first, TokenIds second, int64_t max_length) const {
  const auto room = static_cast<size_t>(std::max<int64_t>(0, max_length - special_tokens()));
  if (first.size() + second.size() > room) {
    TokenIds& shorter = first.size() <= second.size() ? first : second;
    TokenIds& longer = &shorter == &first ? second : first;
    const size_t half = (room + (odd_token_to_first_ && &shorter == &first ? 1 : 0)) / 2;
    shorter.resize(std::min(shorter.size(), half));
    longer.resize(room - shorter.size());
  }
  return Fill(slots_, first, second);
}

std::vector<Token> PairTemplate::Single(TokenIds ids, int64_t max_length) const {
  if (single_slots_.empty())
    throw InputError("the tokenizer's post-processor has no template for a single text");
  ids.resize(std::clamp<int64_t>(max_length - special_tokens_of_single(), 0, std::ssize(ids)));
  return Fill(single_slots_, ids, {});
}

std::vector<Token> PairTemplate::Fill(const std::vector<Token>& slots, const TokenIds& first,
                                      const TokenIds& second) {
  std::vector<Token> tokens;
  for (const Token& slot : slots) {
    if (slot.id != kFirst && slot.id != kSecond) {
      tokens.push_back(slot);
      continue;
    }
    for (const int32_t id : slot.id == kFirst ? first : second)
      tokens.push_back({id, slot.type_id});
  }
  return tokens;
}

}  // namespace lockstep
