// Runs oneDNN's primitives on plain pointers.

#ifndef LOCKSTEP_MODELS_OPS_CPU_PACKED_ONEDNN_H_
#define LOCKSTEP_MODELS_OPS_CPU_PACKED_ONEDNN_H_

#include <cstddef>
#include <map>
#include <oneapi/dnnl/dnnl.hpp>
#include <utility>

namespace lockstep::onednn {

using Layout = dnnl::memory::desc;
using Tag = dnnl::memory::format_tag;
using Type = dnnl::memory::data_type;

const dnnl::engine& Engine();

// A Kernel's descriptor must have these attributes, or more.
dnnl::primitive_attr Attributes();

// It belongs to one thread.
class Kernel {
 public:
  explicit Kernel(const dnnl::primitive_desc_base& descriptor)
      : descriptor_(descriptor), primitive_(descriptor.get()) {}

  // `argument` is a constant such as DNNL_ARG_SRC.
  Layout LayoutOf(int argument) const {
    return descriptor_.query_md(dnnl::query::exec_arg_md, argument);
  }

  // Leaves out the arguments that are null. It uses the threads that are free.
  void Run(std::initializer_list<std::pair<int, const void*>> arguments);

 private:
  dnnl::primitive_desc_base descriptor_;
  dnnl::primitive primitive_;
  size_t scratch_size_ = descriptor_.scratchpad_desc().get_size();
  std::map<int, dnnl::memory> memories_;  // Making one takes as long as a small product does.
};

// Returns the kernel of the descriptor that `describe` gives. Each thread keeps those that it has
// made at one place in the source, by `key`, as even finding one in oneDNN's own cache is slow.
// The result lasts until the next call from that place.
template <typename Key, typename Describe>
Kernel& KernelFor(const Key& key, const Describe& describe) {
  constexpr size_t kMostKept = 512;  // A product has a kernel for each number of rows.
  thread_local std::map<Key, Kernel> kernels;
  if (const auto found = kernels.find(key); found != kernels.end()) return found->second;
  if (kernels.size() == kMostKept) kernels.clear();
  return kernels.emplace(key, Kernel(describe())).first->second;
}

// Copies a tensor into another layout or type.
void Reorder(const Layout& from, const void* source, const Layout& to, void* destination);

// Returns a hash of the shape, the type and the layout, for a key.
size_t KeyOf(Layout layout);

}  // namespace lockstep::onednn

#endif  // LOCKSTEP_MODELS_OPS_CPU_PACKED_ONEDNN_H_
