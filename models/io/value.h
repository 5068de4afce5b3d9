#ifndef LOCKSTEP_MODELS_IO_VALUE_H_
#define LOCKSTEP_MODELS_IO_VALUE_H_

#include <concepts>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace lockstep {

// Bytes, and whatever keeps them alive: a mapped file, a string or a tensor.
struct SharedBytes {
  std::string_view view;
  std::shared_ptr<const void> owner;

  static SharedBytes Own(std::string bytes);

  // Throws InputError if the range reaches past the end.
  SharedBytes Slice(uint64_t offset, uint64_t size) const;
};

// This describes a dtype by the name that each file format gives it.
struct ElementType {
  std::string_view name;     // Such as "float32".
  std::string_view storage;  // Such as "FloatStorage".
  std::string_view safetensors;
  std::string_view numpy;  // It is empty if NumPy lacks the type.
  int bytes;
};

std::span<const ElementType> ElementTypes();

// Looks a type up by one of its names, as in (&ElementType::numpy, "f4"). It may return null.
const ElementType* FindElementType(std::string_view ElementType::* field, std::string_view name);

// A tensor as a file holds it. Nothing here needs LibTorch.
class StoredTensor {
 public:
  // Strides and offset count elements. Throws InputError unless every element lies in `storage`.
  StoredTensor(const ElementType& type, std::vector<int64_t> sizes, std::vector<int64_t> strides,
               int64_t offset, const SharedBytes& storage);

  // Makes a row-major tensor, which must fill `storage` exactly.
  static StoredTensor Dense(const ElementType& type, const std::vector<int64_t>& sizes,
                            const SharedBytes& storage);

  const ElementType& type() const { return *type_; }
  const std::vector<int64_t>& sizes() const { return sizes_; }
  const std::vector<int64_t>& strides() const { return strides_; }
  int64_t count() const { return count_; }

  // The bytes run from the first element to the last. They are little-endian, and may be unaligned.
  std::string_view bytes() const { return bytes_.view; }

 private:
  const ElementType* type_;
  std::vector<int64_t> sizes_;
  std::vector<int64_t> strides_;
  int64_t count_ = 1;
  SharedBytes bytes_;
};

// What a checkpoint holds: tensors, numbers and text in nested lists and dictionaries. The default
// is Python's None.
class Value {
 public:
  using List = std::vector<Value>;
  using Dict = std::vector<std::pair<Value, Value>>;  // It keeps the order of insertion.
  // Stands for an object of a class that the reader does not build.
  struct Unknown {
    std::string type;
  };
  using Variant = std::variant<std::monostate, bool, int64_t, double, std::string, StoredTensor,
                               List, Dict, Unknown>;

  Value() = default;
  template <typename T>
    requires(!std::same_as<T, Value> && std::constructible_from<Variant, T>)
  Value(T value) : variant_(std::move(value)) {}  // NOLINT(google-explicit-constructor)

  const Variant& variant() const { return variant_; }

  // Returns null if the value is of another type.
  template <typename T>
  const T* If() const {
    return std::get_if<T>(&variant_);
  }

  // Returns null unless this is a dictionary with that key.
  const Value* Find(std::string_view key) const;

  bool IsNone() const { return If<std::monostate>() != nullptr; }

  // Returns the entry, or `otherwise` if it is missing or None.
  Value Or(std::string_view key, const Value& otherwise) const;

  // Replaces or adds an entry of a dictionary.
  void Set(std::string_view key, Value value);

  // These throw an InputError that says what was found instead.
  const Value& At(std::string_view key) const;
  bool AsBool() const;
  int64_t AsInt() const;
  double AsNumber() const;  // It also converts an integer, or a tensor of one float.
  const std::string& AsString() const;
  const StoredTensor& AsTensor() const;
  const List& AsList() const;
  const Dict& AsDict() const;

 private:
  template <typename T>
  const T& As(std::string_view expected) const;

  Variant variant_;
};

// Returns the entries whose name starts with `prefix`, with that prefix removed.
Value::Dict WithoutPrefix(const Value::Dict& state, std::string_view prefix);
Value::Dict WithPrefix(Value::Dict state, const std::string& prefix);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_IO_VALUE_H_
