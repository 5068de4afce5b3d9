#include "models/io/json.h"

#include <rapidjson/encodedstream.h>
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/prettywriter.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"

namespace lockstep {
namespace {

constexpr size_t kMaxDepth = 100;

// Builds a Value straight from the parser's events.
class Builder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Builder> {
 public:
  explicit Builder(bool keeps_digits = false) : keeps_digits_(keeps_digits) {}

  Value Take() { return std::move(open_.front().front()); }

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): RapidJSON dispatches statically.
  bool Null() { return Add({}); }
  bool Bool(bool value) { return Add(value); }
  bool RawNumber(const char* text, size_t size, bool /*copy*/) {
    if (int64_t integer = 0; absl::SimpleAtoi({text, size}, &integer)) return Add(integer);
    if (keeps_digits_ &&
        std::string_view(text, size).find_first_not_of("-0123456789") == std::string_view::npos)
      return String(text, size, /*copy=*/true);
    double number = 0;
    return absl::SimpleAtod({text, size}, &number) && Add(std::isfinite(number) ? number : Value());
  }
  bool String(const char* text, size_t size, bool /*copy*/) { return Add(std::string(text, size)); }
  bool StartObject() { return StartArray(); }
  bool StartArray() {
    open_.emplace_back();
    return open_.size() <= kMaxDepth;
  }
  bool EndArray(size_t /*size*/) { return Add(Close()); }
  bool EndObject(size_t /*size*/) {
    Value::List items = Close();
    Value::Dict dict;
    for (size_t i = 0; i < items.size(); i += 2) {
      dict.emplace_back(std::move(items[i]), std::move(items[i + 1]));
    }
    return Add(std::move(dict));
  }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

 private:
  bool Add(Value value) {
    open_.back().push_back(std::move(value));
    return true;
  }
  Value::List Close() {
    Value::List items = std::move(open_.back());
    open_.pop_back();
    return items;
  }

  bool keeps_digits_;
  std::vector<Value::List> open_{1};
};

constexpr unsigned kFlags = rapidjson::kParseNanAndInfFlag | rapidjson::kParseValidateEncodingFlag |
                            rapidjson::kParseNumbersAsStringsFlag;

rapidjson::ParseResult Parse(std::string_view text, Builder& builder) {
  rapidjson::MemoryStream bytes(text.data(), text.size());
  rapidjson::EncodedInputStream<rapidjson::UTF8<>, rapidjson::MemoryStream> stream(bytes);
  return rapidjson::Reader().Parse<kFlags>(stream, builder);
}

[[noreturn]] void Refuse(int64_t line, rapidjson::ParseErrorCode code) {
  if (code == rapidjson::kParseErrorTermination) {
    throw InputError("line ", line, " has JSON that is nested deeper than the limit of ",
                     kMaxDepth);
  }
  if (code == rapidjson::kParseErrorStringInvalidEncoding) {
    throw EncodingError("line ", line,
                        " is not UTF-8, or has a control character or ends within a string");
  }
  if (code == rapidjson::kParseErrorStringUnicodeSurrogateInvalid) {
    throw InputError("line ", line, " has half of a \\u surrogate pair");
  }
  std::string cause = rapidjson::GetParseError_En(code);
  cause.front() = absl::ascii_tolower(cause.front());
  cause.pop_back();
  throw InputError("line ", line, " is not valid JSON: ", cause);
}

template <typename Writer>
void Write(const Value& value, Writer& writer) {
  if (const auto* dict = value.If<Value::Dict>()) {
    writer.StartObject();
    for (const auto& [key, item] : *dict) {
      Write(key.AsString(), writer);
      Write(item, writer);
    }
    writer.EndObject();
  } else if (const auto* list = value.If<Value::List>()) {
    writer.StartArray();
    for (const Value& item : *list) Write(item, writer);
    writer.EndArray();
  } else if (const auto* flag = value.If<bool>()) {
    writer.Bool(*flag);
  } else if (const auto* integer = value.If<int64_t>()) {
    writer.Int64(*integer);
  } else if (const auto* number = value.If<double>()) {
    std::isfinite(*number) ? writer.Double(*number) : writer.Null();
  } else if (value.IsNone()) {
    writer.Null();
  } else {
    const std::string text = EscapeInvalidUtf8(value.AsString());
    writer.String(text.data(), text.size());
  }
}

}  // namespace

std::string ToJson(const Value& value, int indent) {
  rapidjson::StringBuffer text;
  if (indent > 0) {
    rapidjson::PrettyWriter writer(text);
    Write(value, writer.SetIndent(' ', indent));
  } else {
    rapidjson::Writer writer(text);
    Write(value, writer);
  }
  return {text.GetString(), text.GetSize()};
}

std::string TextOf(const Value& value) {
  return value.IsNone() ? "" : value.If<std::string>() ? value.AsString() : ToJson(value);
}

std::optional<Value> ParseJson(std::string_view text) {
  Builder builder;
  if (Parse(text, builder).IsError()) return std::nullopt;
  return builder.Take();
}

Value RequireJson(std::string_view text) {
  Builder builder;
  if (const rapidjson::ParseResult result = Parse(text, builder); result.IsError()) {
    Refuse(1 + std::ranges::count(text.substr(0, result.Offset()), '\n'), result.Code());
  }
  return builder.Take();
}

// An input stream as RapidJSON expects one.
class JsonRecords::Stream {
 public:
  using Ch = char;

  Stream(std::function<std::string_view()> next_chunk, size_t most_bytes, int64_t first_line)
      : next_chunk_(std::move(next_chunk)), most_bytes_(most_bytes), line_(first_line) {}

  bool AtEnd() {
    if (chunk_.empty()) {
      if (taken_ > most_bytes_) {
        throw InputError("line ", line_, " has a record that is longer than the limit of ",
                         most_bytes_ >> 20, " MB");
      }
      chunk_ = next_chunk_();
    }
    return chunk_.empty();
  }
  char Peek() { return AtEnd() ? '\0' : chunk_.front(); }
  char Take() {
    if (AtEnd()) return '\0';
    const char c = chunk_.front();
    chunk_.remove_prefix(1);
    ++taken_;
    line_ += c == '\n';
    return c;
  }
  size_t Tell() const { return taken_; }

  // Moves past white space, to where a record may start, and returns the character there.
  char SkipSpace() {
    taken_ = 0;
    while (absl::ascii_isspace(Peek())) Take();
    return Peek();
  }
  int64_t line() const { return line_; }

  // Only parsing in place would call these.
  static char* PutBegin() { return nullptr; }
  static void Put(char /*c*/) {}
  static size_t PutEnd(char* /*begin*/) { return 0; }

 private:
  std::function<std::string_view()> next_chunk_;
  size_t most_bytes_;
  std::string_view chunk_;
  size_t taken_ = 0;  // Bytes of the present record.
  int64_t line_;
};

JsonRecords::JsonRecords(std::function<std::string_view()> next_chunk, size_t most_bytes,
                         int64_t first_line)
    : stream_(std::make_unique<Stream>(std::move(next_chunk), most_bytes, first_line)) {}

JsonRecords::~JsonRecords() = default;

std::optional<Value> JsonRecords::Next() {
  for (char c = stream_->SkipSpace(); c == ',' || c == (in_array_ ? ']' : '[');
       c = stream_->SkipSpace()) {
    if (stream_->Take() != ',') in_array_ = !in_array_;
  }
  line_ = stream_->line();
  if (stream_->AtEnd()) {
    if (in_array_) throw InputError("its JSON array is never closed, so the file is cut short");
    return std::nullopt;
  }
  Builder builder(/*keeps_digits=*/true);
  const rapidjson::ParseResult result =
      rapidjson::Reader().Parse<kFlags | rapidjson::kParseStopWhenDoneFlag>(*stream_, builder);
  if (!result.IsError()) return builder.Take();
  // A line that is cut short shows as an error at the start of the next one.
  Refuse(stream_->line() == line_ + 1 ? line_ : stream_->line(), result.Code());
}

}  // namespace lockstep
