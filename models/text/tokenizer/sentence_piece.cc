#include "models/text/tokenizer/sentence_piece.h"

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "distributed/base/input_error.h"
#include "models/text/tokenizer/vocabulary_files.h"

namespace lockstep {
namespace {

// A protocol buffer's fields by number, each as its bytes.
class Message {
 public:
  explicit Message(std::string_view bytes) : rest_(bytes) {
    while (!rest_.empty()) {
      const uint64_t tag = Varint();
      const std::string_view start = rest_;
      switch (tag & 7) {
        case 0:
          Varint();
          fields_[tag >> 3].push_back(start.substr(0, start.size() - rest_.size()));
          break;
        case 1:
          fields_[tag >> 3].push_back(Take(8));
          break;
        case 2:
          fields_[tag >> 3].push_back(Take(Varint()));
          break;
        case 5:
          fields_[tag >> 3].push_back(Take(4));
          break;
        default:
          Fail();
      }
    }
  }

  const std::vector<std::string_view>& All(uint64_t field) { return fields_[field]; }
  std::string_view Last(uint64_t field) { return All(field).empty() ? "" : All(field).back(); }

  [[noreturn]] static void Fail() {
    throw InputError("it is damaged, or is no SentencePiece model");
  }

 private:
  std::string_view Take(uint64_t size) {
    if (size > rest_.size()) Fail();
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }
  uint64_t Varint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<uint8_t>(Take(1)[0]);
      value |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
    Fail();
  }

  std::string_view rest_;
  std::map<uint64_t, std::vector<std::string_view>> fields_;
};

// From sentencepiece_model.proto.
enum Field : uint8_t {
  kPieces = 1,
  kTrainer = 2,
  kNormalizer = 3,
  kText = 1,
  kScore = 2,
  kModelType = 3,
  kCharacterMap = 2
};

using Pieces = std::vector<std::pair<std::string, double>>;

Pieces ReadPieces(Message& model, std::string_view family) {
  if (const std::string_view type = Message(model.Last(kTrainer)).Last(kModelType);
      !type.empty() && type != "\1")
    throw InputError("it is not a Unigram model");
  Pieces pieces;
  for (const std::string_view bytes : model.All(kPieces)) {
    Message piece(bytes);
    float score = 0;
    piece.Last(kScore).copy(reinterpret_cast<char*>(&score), sizeof(score));
    const std::string_view text = piece.Last(kText);
    // ALBERT and XLNet keep a comma apart from the digit before it.
    const bool digit_comma =
        text.size() > 1 && text.back() == ',' && absl::ascii_isdigit(text[text.size() - 2]);
    pieces.emplace_back(text, digit_comma && family != "xlm-roberta" ? score - 100.0 : score);
  }
  if (pieces.size() < 3) Message::Fail();
  if (family != "xlm-roberta") return pieces;
  // fairseq's numbering.
  pieces.erase(pieces.begin(), pieces.begin() + 3);
  pieces.insert(pieces.begin(), {{"<s>", 0}, {"<pad>", 0}, {"</s>", 0}, {"<unk>", 0}});
  pieces.emplace_back("<mask>", 0);
  return pieces;
}

Value Step(const char* type, Value::Dict fields = {}) {
  fields.emplace(fields.begin(), "type", type);
  return fields;
}

Value DescribeNormalizer(Message& model, std::string_view family, const Value& settings) {
  Value::List steps;
  if (family != "xlm-roberta") {
    for (const char* quote : {"``", "''"})
      steps.push_back(
          Step("Replace", {{"pattern", Value::Dict{{"String", quote}}}, {"content", "\""}}));
    if (!settings.Or("keep_accents", false).AsBool())
      steps.insert(steps.end(), {Step("NFKD"), Step("StripAccents")});
    if (settings.Or("do_lower_case", family == "albert").AsBool())
      steps.push_back(Step("Lowercase"));
  }
  if (const std::string_view map = Message(model.Last(kNormalizer)).Last(kCharacterMap);
      !map.empty())
    steps.push_back(Step("Precompiled", {{"precompiled_charsmap", absl::Base64Escape(map)}}));
  return Step("Sequence", {{"normalizers", steps}});
}

// From such as "A:0 [SEP]:0".
Value::List Template(std::string_view layout) {
  Value::List slots;
  for (const std::string_view slot : absl::StrSplit(layout, ' ')) {
    const std::string name(slot.substr(0, slot.size() - 2));
    slots.emplace_back(Value::Dict{{name.size() == 1 ? "Sequence" : "SpecialToken",
                                    Value::Dict{{"id", name}, {"type_id", slot.back() - '0'}}}});
  }
  return slots;
}

struct Layout {
  std::string_view family, specials, single, pair;
};

constexpr Layout kLayouts[] = {{"albert", "<unk> <pad> [CLS] [SEP] [MASK]", "[CLS]:0 A:0 [SEP]:0",
                                "[CLS]:0 A:0 [SEP]:0 B:1 [SEP]:1"},
                               {"xlnet", "<unk> <s> </s> <cls> <sep> <pad> <mask> <eod> <eop>",
                                "A:0 <sep>:0 <cls>:2", "A:0 <sep>:0 B:1 <sep>:1 <cls>:2"},
                               {"xlm-roberta", "<s> <pad> </s> <unk> <mask>", "<s>:0 A:0 </s>:0",
                                "<s>:0 A:0 </s>:0 </s>:0 B:0 </s>:0"}};

}  // namespace

Value DescribeSentencePiece(std::string_view model, std::string_view family,
                            const Value& settings) {
  const Layout* const layout = std::ranges::find(kLayouts, family, &Layout::family);
  if (layout == std::end(kLayouts))
    throw InputError("a ", family,
                     " model cannot use a SentencePiece file; give it a tokenizer.json");
  Message message(model);
  const Pieces pieces = ReadPieces(message, family);
  Value::List vocabulary;
  for (const auto& [text, score] : pieces) vocabulary.emplace_back(Value::List{text, score});
  Value::List added;
  Value specials = Value::Dict();
  const std::vector<std::string> tokens = absl::StrSplit(layout->specials, ' ');
  for (const std::string& token : tokens) {
    // Of a piece that occurs twice, the later number counts.
    int64_t id = std::ssize(pieces) - 1;
    while (id >= 0 && pieces[id].first != token) --id;
    if (id < 0) continue;
    added.push_back(DescribeSpecialToken(token, id));
    specials.Set(
        token,
        Value::Dict{{"id", token}, {"ids", Value::List{id}}, {"tokens", Value::List{token}}});
  }
  const Value spaces =
      Step("Metaspace", {{"replacement", "▁"}, {"prepend_scheme", "always"}, {"split", true}});
  return Value::Dict{
      {"version", "1.0"},
      {"added_tokens", added},
      {"normalizer", DescribeNormalizer(message, family, settings)},
      {"pre_tokenizer",
       Step("Sequence", {{"pretokenizers", Value::List{Step("WhitespaceSplit"), spaces}}})},
      {"post_processor", Step("TemplateProcessing", {{"single", Template(layout->single)},
                                                     {"pair", Template(layout->pair)},
                                                     {"special_tokens", specials}})},
      {"decoder", spaces},
      {"model", Step("Unigram", {{"unk_id", specials.At("<unk>").At("ids").AsList()[0]},
                                 {"vocab", std::move(vocabulary)}})}};
}

}  // namespace lockstep
