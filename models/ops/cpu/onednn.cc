#include "models/ops/cpu/onednn.h"

#include <unordered_map>

#include "models/ops/cpu/scratch.h"

namespace lockstep::onednn {

const dnnl::engine& Engine() {
  static const auto* const kEngine =
      new dnnl::engine(dnnl::engine::kind::cpu, 0);  // Threads outlive main.
  return *kEngine;
}

dnnl::primitive_attr Attributes() {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  return attributes;
}

void Kernel::Run(std::initializer_list<std::pair<int, const void*>> arguments) const {
  std::unordered_map<int, dnnl::memory> memories;
  const auto add = [&](int argument, const void* data) {
    if (data != nullptr)
      memories.try_emplace(argument, LayoutOf(argument), Engine(), const_cast<void*>(data));
  };
  for (const auto& [argument, data] : arguments) add(argument, data);
  Scratch scratch;
  add(DNNL_ARG_SCRATCHPAD, scratch.Bytes(descriptor_.scratchpad_desc().get_size()));

  thread_local dnnl::stream stream(Engine());
  primitive_.execute(stream, memories);
  stream.wait();
}

std::vector<int64_t> KeyOf(const Layout& layout) {
  std::vector<int64_t> key = {static_cast<int64_t>(layout.get_data_type())};
  for (const auto& part :
       {layout.get_dims(), layout.get_strides(), layout.get_inner_blks(), layout.get_inner_idxs()})
    key.insert(key.end(), part.begin(), part.end());
  return key;
}

void Reorder(const Layout& from, const void* source, const Layout& to, void* destination) {
  KernelFor(std::pair(KeyOf(from), KeyOf(to)), [&] {
    return dnnl::reorder::primitive_desc(Engine(), from, Engine(), to, Attributes());
  }).Run({{DNNL_ARG_FROM, source}, {DNNL_ARG_TO, destination}});
}

}  // namespace lockstep::onednn
