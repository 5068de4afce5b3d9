#include "models/text/tokenizer/sentence_piece.h"

#include <algorithm>
#include <bit>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "distributed/base/input_error.h"
#include "google/protobuf/unknown_field_set.h"
#include "models/text/tokenizer/vocabulary_files.h"

namespace lockstep {
namespace {

using google::protobuf::UnknownField;
using google::protobuf::UnknownFieldSet;

constexpr std::string_view kDeberta = "deberta-v2";
constexpr char kDamaged[] = "it is damaged, or is no SentencePiece model";

// These are the field numbers in sentencepiece_model.proto.
enum Field : uint8_t {
  kPieces = 1,
  kTrainer = 2,
  kNormalizer = 3,
  kText = 1,
  kScore = 2,
  kModelType = 3,
  kCharacterMap = 2
};

// A protocol buffer that is parsed without its schema.
class Message {
 public:
  explicit Message(std::string_view bytes) {
    if (!fields_.ParseFromString(bytes)) throw InputError(kDamaged);
  }

  std::vector<const UnknownField*> All(Field number, UnknownField::Type type) const {
    std::vector<const UnknownField*> found;
    for (int i = 0; i < fields_.field_count(); ++i) {
      const UnknownField& field = fields_.field(i);
      if (field.number() == number && field.type() == type) found.push_back(&field);
    }
    return found;
  }

  // Returns a string or a nested message, which is empty if the field is absent.
  std::string_view Bytes(Field number) const {
    const auto found = All(number, UnknownField::TYPE_LENGTH_DELIMITED);
    return found.empty() ? "" : found.back()->length_delimited();
  }

 private:
  UnknownFieldSet fields_;
};

using Pieces = std::vector<std::pair<std::string, double>>;

bool CleansAsAlbert(std::string_view family) { return family == "albert" || family == "xlnet"; }

Pieces ReadPieces(const Message& model, std::string_view family) {
  const Message trainer(model.Bytes(kTrainer));
  const auto types = trainer.All(kModelType, UnknownField::TYPE_VARINT);
  if (!types.empty() && types.back()->varint() != 1) throw InputError("it is not a Unigram model");
  Pieces pieces;
  for (const UnknownField* field : model.All(kPieces, UnknownField::TYPE_LENGTH_DELIMITED)) {
    const Message piece(field->length_delimited());
    const auto scores = piece.All(kScore, UnknownField::TYPE_FIXED32);
    const float score = scores.empty() ? 0 : std::bit_cast<float>(scores.back()->fixed32());
    const std::string_view text = piece.Bytes(kText);
    // ALBERT and XLNet keep a comma apart from the digit before it.
    const bool digit_comma =
        text.size() > 1 && text.back() == ',' && absl::ascii_isdigit(text[text.size() - 2]);
    pieces.emplace_back(text, digit_comma && CleansAsAlbert(family) ? score - 100.0 : score);
  }
  if (pieces.size() < 3) throw InputError(kDamaged);
  if (family == kDeberta && std::ranges::count(pieces, "[MASK]", &Pieces::value_type::first) == 0)
    pieces.emplace_back("[MASK]", 0);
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

Value DescribeNormalizer(const Message& model, std::string_view family, const Value& settings) {
  Value::List steps;
  if (family == kDeberta) {
    if (settings.Or("do_lower_case", false).AsBool()) steps.push_back(Step("Lowercase"));
    steps.push_back(Step("Strip", {{"strip_left", true}, {"strip_right", true}}));
  } else if (CleansAsAlbert(family)) {
    for (const char* quote : {"``", "''"})
      steps.push_back(
          Step("Replace", {{"pattern", Value::Dict{{"String", quote}}}, {"content", "\""}}));
    if (!settings.Or("keep_accents", false).AsBool())
      steps.insert(steps.end(), {Step("NFKD"), Step("StripAccents")});
    if (settings.Or("do_lower_case", family == "albert").AsBool())
      steps.push_back(Step("Lowercase"));
  }
  const Message normalizer(model.Bytes(kNormalizer));
  if (const std::string_view map = normalizer.Bytes(kCharacterMap); !map.empty())
    steps.push_back(Step("Precompiled", {{"precompiled_charsmap", absl::Base64Escape(map)}}));
  if (family == kDeberta)
    steps.push_back(
        Step("Replace", {{"pattern", Value::Dict{{"Regex", " {2,}"}}}, {"content", " "}}));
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
  std::string_view unknown = "<unk>";
};

constexpr Layout kLayouts[] = {{"albert", "<unk> <pad> [CLS] [SEP] [MASK]", "[CLS]:0 A:0 [SEP]:0",
                                "[CLS]:0 A:0 [SEP]:0 B:1 [SEP]:1"},
                               {"xlnet", "<unk> <s> </s> <cls> <sep> <pad> <mask> <eod> <eop>",
                                "A:0 <sep>:0 <cls>:2", "A:0 <sep>:0 B:1 <sep>:1 <cls>:2"},
                               {"xlm-roberta", "<s> <pad> </s> <unk> <mask>", "<s>:0 A:0 </s>:0",
                                "<s>:0 A:0 </s>:0 </s>:0 B:0 </s>:0"},
                               {kDeberta, "[PAD] [CLS] [SEP] [UNK] [MASK]", "[CLS]:0 A:0 [SEP]:0",
                                "[CLS]:0 A:0 [SEP]:0 B:1 [SEP]:1", "[UNK]"}};

}  // namespace

Value DescribeSentencePiece(std::string_view model, std::string_view family,
                            const Value& settings) {
  const Layout* const layout = std::ranges::find(kLayouts, family, &Layout::family);
  if (layout == std::end(kLayouts))
    throw InputError("a ", family,
                     " model cannot use a SentencePiece file; give it a tokenizer.json");
  const Message message(model);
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
       family == kDeberta
           ? spaces
           : Step("Sequence", {{"pretokenizers", Value::List{Step("WhitespaceSplit"), spaces}}})},
      {"post_processor", Step("TemplateProcessing", {{"single", Template(layout->single)},
                                                     {"pair", Template(layout->pair)},
                                                     {"special_tokens", specials}})},
      {"decoder", spaces},
      {"model", Step("Unigram", {{"unk_id", specials.At(layout->unknown).At("ids").AsList()[0]},
                                 {"vocab", std::move(vocabulary)}})}};
}

}  // namespace lockstep
