#include "models/io/value.h"

#include <algorithm>
#include <array>
#include <utility>

#include "distributed/base/input_error.h"
#include "models/io/byte_reader.h"

namespace lockstep {
namespace {

constexpr size_t kMaxDimensions = 64;

constexpr ElementType kElementTypes[] = {
    {"float32", "FloatStorage", "F32", "f4", 4}, {"float64", "DoubleStorage", "F64", "f8", 8},
    {"float16", "HalfStorage", "F16", "f2", 2},  {"bfloat16", "BFloat16Storage", "BF16", "", 2},
    {"int64", "LongStorage", "I64", "i8", 8},    {"int32", "IntStorage", "I32", "i4", 4},
    {"int16", "ShortStorage", "I16", "i2", 2},   {"int8", "CharStorage", "I8", "i1", 1},
    {"uint8", "ByteStorage", "U8", "u1", 1},     {"bool", "BoolStorage", "BOOL", "b1", 1},
};

// Returns a * b + c. The operands come from a file, so negative values and overflow are refused.
int64_t MultiplyAdd(int64_t a, int64_t b, int64_t c) {
  int64_t result = 0;
  if (a < 0 || b < 0 || c < 0 || __builtin_mul_overflow(a, b, &result) ||
      __builtin_add_overflow(result, c, &result)) {
    throw InputError("a tensor has an impossible shape");
  }
  return result;
}

}  // namespace

SharedBytes SharedBytes::Own(std::string bytes) {
  auto owner = std::make_shared<const std::string>(std::move(bytes));
  return {*owner, owner};
}

SharedBytes SharedBytes::Slice(uint64_t offset, uint64_t size) const {
  if (offset > view.size() || size > view.size() - offset) {
    throw InputError("it is truncated or damaged: ", size, " bytes at offset ", offset,
                     " are wanted of ", view.size());
  }
  return {view.substr(offset, size), owner};
}

std::span<const ElementType> ElementTypes() { return kElementTypes; }

const ElementType* FindElementType(std::string_view ElementType::* field, std::string_view name) {
  const ElementType* found = std::ranges::find(kElementTypes, name, field);
  return name.empty() || found == std::end(kElementTypes) ? nullptr : found;
}

StoredTensor::StoredTensor(const ElementType& type, std::vector<int64_t> sizes,
                           std::vector<int64_t> strides, int64_t offset, const SharedBytes& storage)
    : type_(&type), sizes_(std::move(sizes)), strides_(std::move(strides)) {
  if (sizes_.size() != strides_.size() || sizes_.size() > kMaxDimensions) {
    throw InputError("a tensor has an impossible shape");
  }
  int64_t extent = 1;
  for (size_t i = 0; i < sizes_.size(); ++i) {
    count_ = MultiplyAdd(count_, sizes_[i], 0);
    extent = MultiplyAdd(std::max<int64_t>(sizes_[i], 1) - 1, strides_[i], extent);
  }
  if (count_ == 0) return;
  bytes_ = storage.Slice(MultiplyAdd(offset, type.bytes, 0), MultiplyAdd(extent, type.bytes, 0));
}

StoredTensor StoredTensor::Dense(const ElementType& type, const std::vector<int64_t>& sizes,
                                 const SharedBytes& storage) {
  std::vector<int64_t> strides(sizes.size(), 1);
  for (size_t i = sizes.size(); i-- > 1;) {
    strides[i - 1] = MultiplyAdd(strides[i], std::max<int64_t>(sizes[i], 1), 0);
  }
  StoredTensor tensor(type, sizes, std::move(strides), 0, storage);
  if (tensor.bytes().size() != storage.view.size()) {
    throw InputError("a tensor's shape does not match its ", storage.view.size(), " bytes");
  }
  return tensor;
}

template <typename T>
const T& Value::As(std::string_view expected) const {
  if (const T* value = If<T>()) return *value;
  constexpr std::array kNames = {"None", "a boolean", "an integer", "a number",
                                 "text", "a tensor",  "a list",     "a dictionary"};
  const Unknown* unknown = If<Unknown>();
  throw InputError("it holds ",
                   unknown ? "an object of type " + unknown->type : kNames.at(variant_.index()),
                   " where ", expected, " belongs");
}

const Value* Value::Find(std::string_view key) const {
  const Dict* dict = If<Dict>();
  if (dict == nullptr) return nullptr;
  for (const auto& [name, value] : *dict) {
    if (const auto* text = name.If<std::string>(); text != nullptr && *text == key) return &value;
  }
  return nullptr;
}

Value Value::Or(std::string_view key, const Value& otherwise) const {
  const Value* value = Find(key);
  return value != nullptr && !value->IsNone() ? *value : otherwise;
}

void Value::Set(std::string_view key, Value value) {
  if (Find(key) == nullptr) std::get<Dict>(variant_).emplace_back(std::string(key), Value());
  *const_cast<Value*>(Find(key)) = std::move(value);
}

const Value& Value::At(std::string_view key) const {
  AsDict();
  if (const Value* value = Find(key)) return *value;
  throw InputError("it has no entry '", key, "'");
}

double Value::AsNumber() const {
  if (const auto* integer = If<int64_t>()) return static_cast<double>(*integer);
  if (const auto* tensor = If<StoredTensor>(); tensor != nullptr && tensor->count() == 1) {
    if (tensor->type().name == "float32") return ByteReader(tensor->bytes()).Read<float>();
    if (tensor->type().name == "float64") return ByteReader(tensor->bytes()).Read<double>();
  }
  return As<double>("a number");
}

bool Value::AsBool() const { return As<bool>("a boolean"); }
int64_t Value::AsInt() const { return As<int64_t>("an integer"); }
const std::string& Value::AsString() const { return As<std::string>("text"); }
const StoredTensor& Value::AsTensor() const { return As<StoredTensor>("a tensor"); }
const Value::List& Value::AsList() const { return As<List>("a list"); }
const Value::Dict& Value::AsDict() const { return As<Dict>("a dictionary"); }

Value::Dict WithPrefix(Value::Dict state, const std::string& prefix) {
  for (auto& [name, tensor] : state) name = prefix + name.AsString();
  return state;
}

Value::Dict WithoutPrefix(const Value::Dict& state, std::string_view prefix) {
  Value::Dict result;
  for (const auto& [key, value] : state) {
    const std::string* name = key.If<std::string>();
    if (name != nullptr && name->starts_with(prefix)) {
      result.emplace_back(name->substr(prefix.size()), value);
    }
  }
  return result;
}

}  // namespace lockstep
