#include "models/ops/cpu/packed/onednn.h"

#include <string_view>
#include <vector>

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

void Kernel::Run(std::initializer_list<std::pair<int, const void*>> arguments) {
  std::vector<dnnl_exec_arg_t> given;
  given.reserve(arguments.size() + 1);
  const auto add = [&](int argument, const void* data) {
    if (data == nullptr) return;
    dnnl::memory& memory = memories_[argument];
    if (!memory) memory = dnnl::memory(LayoutOf(argument), Engine(), DNNL_MEMORY_NONE);
    memory.set_data_handle(const_cast<void*>(data));
    given.push_back({argument, memory.get()});
  };
  for (const auto& [argument, data] : arguments) add(argument, data);
  Scratch scratch;
  add(DNNL_ARG_SCRATCHPAD, scratch.Bytes(scratch_size_));

  thread_local dnnl::stream stream(Engine());
  dnnl::error::wrap_c_api(dnnl_primitive_execute(primitive_.get(), stream.get(),
                                                 static_cast<int>(given.size()), given.data()),
                          "a primitive of oneDNN failed");
  stream.wait();
}

size_t KeyOf(Layout layout) {
  const std::vector<uint8_t> bytes = layout.get_blob();
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

void Reorder(const Layout& from, const void* source, const Layout& to, void* destination) {
  KernelFor(std::pair(KeyOf(from), KeyOf(to)), [&] {
    return dnnl::reorder::primitive_desc(Engine(), from, Engine(), to, Attributes());
  }).Run({{DNNL_ARG_FROM, source}, {DNNL_ARG_TO, destination}});
}

}  // namespace lockstep::onednn
