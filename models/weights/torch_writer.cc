#include "models/weights/torch_writer.h"

#include <caffe2/serialize/inline_container.h>

#include <bit>
#include <exception>
#include <functional>
#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "models/io/atomic_file.h"

namespace lockstep {
namespace {

// Opcode names are those of Python's pickletools.
class Writer {
 public:
  using WriteTensor = std::function<void(Writer&, const StoredTensor&)>;

  static std::string Pickle(char protocol, const Value& value, WriteTensor write_tensor) {
    Writer writer;
    writer.write_tensor_ = std::move(write_tensor);
    writer.bytes_ = {'\x80', protocol};  // PROTO
    writer.Write(value);
    return std::move(writer.bytes_) + '.';  // STOP
  }

  void Write(const Value& value) { std::visit(*this, value.variant()); }
  void Opcode(char opcode) { bytes_ += opcode; }
  void Global(std::string_view module, std::string_view name) {
    absl::StrAppend(&bytes_, "c", module, "\n", name, "\n");  // GLOBAL
  }
  void Bytes(std::string_view bytes) { Counted('B', bytes); }  // BINBYTES

  void Tuple(const std::function<void()>& write_items) {
    Opcode('(');  // MARK
    write_items();
    Opcode('t');  // TUPLE
  }
  void Tuple(const std::vector<int64_t>& integers) {
    Tuple([&] {
      for (const int64_t integer : integers) Write(integer);
    });
  }
  void Call(std::string_view module, std::string_view name,
            const std::function<void()>& write_arguments) {
    Global(module, name);
    Tuple(write_arguments);
    Opcode('R');  // REDUCE
  }

  void operator()(std::monostate) { Opcode('N'); }                  // NONE
  void operator()(bool value) { Opcode(value ? '\x88' : '\x89'); }  // NEWTRUE, NEWFALSE
  void operator()(int64_t value) {
    if (value == static_cast<int32_t>(value)) return Number("J", static_cast<int32_t>(value));
    Number("\x8a\x08", value);  // BININT is too small, so this is LONG1.
  }
  void operator()(double value) {
    Number("G", __builtin_bswap64(std::bit_cast<uint64_t>(value)));  // BINFLOAT, big-endian
  }
  void operator()(const std::string& text) { Counted('X', text); }  // BINUNICODE
  void operator()(const StoredTensor& tensor) { write_tensor_(*this, tensor); }
  void operator()(const Value::List& list) {
    bytes_ += "](";  // EMPTY_LIST, MARK
    for (const Value& item : list) Write(item);
    Opcode('e');  // APPENDS
  }
  void operator()(const Value::Dict& dict) {
    bytes_ += "}(";  // EMPTY_DICT, MARK
    for (const auto& [key, item] : dict) {
      Write(key);
      Write(item);
    }
    Opcode('u');  // SETITEMS
  }
  void operator()(const Value::Unknown& unknown) {
    throw std::invalid_argument("cannot save an object of type " + unknown.type);
  }

 private:
  template <typename T>
  void Number(std::string_view opcode, T value) {
    bytes_.append(opcode).append(reinterpret_cast<const char*>(&value), sizeof(value));
  }
  void Counted(char opcode, std::string_view bytes) {
    if (bytes.size() > UINT32_MAX) throw std::length_error("cannot pickle a string of 4 GB");
    Number({&opcode, 1}, static_cast<uint32_t>(bytes.size()));
    bytes_ += bytes;
  }

  std::string bytes_;
  WriteTensor write_tensor_;
};

}  // namespace

TorchPickle PickleForTorch(const Value& value) {
  TorchPickle pickle;
  pickle.bytes = Writer::Pickle(2, value, [&](Writer& out, const StoredTensor& tensor) {
    out.Call("torch._utils", "_rebuild_tensor_v2", [&] {
      out.Tuple([&] {
        out.Write("storage");
        out.Global("torch", tensor.type().storage);
        out.Write(std::to_string(pickle.storages.size()));
        out.Write("cpu");
        out.Write(std::ssize(tensor.bytes()) / tensor.type().bytes);
      });
      out.Opcode('Q');  // BINPERSID
      out.Write(0);     // The offset in the storage.
      out.Tuple(tensor.sizes());
      out.Tuple(tensor.strides());
      out.Write(false);                               // requires_grad
      out.Call("collections", "OrderedDict", [] {});  // Backward hooks.
    });
    pickle.storages.push_back(tensor.bytes());
  });
  return pickle;
}

std::string PickleWithNumpyArrays(const Value& value) {
  // NumPy's own pickles name a private module that moved in NumPy 2. The constructor did not.
  return Writer::Pickle(3, value, [](Writer& out, const StoredTensor& tensor) {
    out.Call("numpy", "ndarray", [&] {
      out.Tuple(tensor.sizes());
      out.Write(absl::StrCat("<", tensor.type().numpy));
      out.Call("builtins", "bytearray", [&] { out.Bytes(tensor.bytes()); });
    });
  });
}

void WriteTorchArchive(const Value& value, const std::function<void(std::string_view)>& write,
                       const std::string& description) {
  const TorchPickle pickle = PickleForTorch(value);

  // The archive writer calls back from C code and from its destructor, so errors are thrown later.
  std::exception_ptr failure;
  caffe2::serialize::PyTorchStreamWriter archive([&](const void* data, size_t size) {
    try {
      if (!failure) write({static_cast<const char*>(data), size});
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
    return size;
  });
  archive.writeRecord("data.pkl", pickle.bytes.data(), pickle.bytes.size());
  for (size_t i = 0; i < pickle.storages.size(); ++i) {
    archive.writeRecord("data/" + std::to_string(i), pickle.storages[i].data(),
                        pickle.storages[i].size());
  }
  if (!description.empty())
    archive.writeRecord("lockstep.json", description.data(), description.size());
  archive.writeEndOfFile();
  if (failure) std::rethrow_exception(failure);
}

void WriteTorchFile(const Value& value, const std::filesystem::path& path) {
  AtomicFile file(path);
  WriteTorchArchive(value, [&](std::string_view bytes) { file.Write(bytes); });
  file.Commit();
}

}  // namespace lockstep
