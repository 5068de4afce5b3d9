#include "models/vision/export/onnx_graph.h"

#include <climits>

#include "distributed/base/input_error.h"
#include "third_party/onnx/onnx.pb.h"

namespace lockstep {
namespace {

constexpr int kIrVersion = 8;
constexpr int kOpset = 17;

void Declare(const std::string& name, const OnnxGraph::Integers& sizes,
             onnx::ValueInfoProto& value) {
  value.set_name(name);
  onnx::TypeProto::Tensor& type = *value.mutable_type()->mutable_tensor_type();
  type.set_elem_type(onnx::TensorProto::FLOAT);
  type.mutable_shape()->add_dim()->set_dim_param("batch");
  for (const int64_t size : sizes) type.mutable_shape()->add_dim()->set_dim_value(size);
}

}  // namespace

struct OnnxGraph::Model {
  onnx::GraphProto& graph() { return *proto.mutable_graph(); }

  onnx::TensorProto& AddTensor(const std::string& name, onnx::TensorProto::DataType type) {
    onnx::TensorProto& tensor = *graph().add_initializer();
    tensor.set_name(name.empty() ? "constant" + std::to_string(graph().initializer_size()) : name);
    tensor.set_data_type(type);
    return tensor;
  }

  onnx::ModelProto proto;
};

OnnxGraph::OnnxGraph(const std::string& input, const Integers& sizes)
    : model_(std::make_unique<Model>()) {
  model_->proto.set_ir_version(kIrVersion);
  model_->proto.add_opset_import()->set_version(kOpset);
  model_->proto.set_producer_name("Lockstep");
  model_->graph().set_name("model");
  Declare(input, sizes, *model_->graph().add_input());
}

OnnxGraph::~OnnxGraph() = default;

std::string OnnxGraph::Weights(const std::string& name, const StoredTensor& tensor) {
  onnx::TensorProto& stored = model_->AddTensor(name, onnx::TensorProto::FLOAT);
  for (const int64_t size : tensor.sizes()) stored.add_dims(size);
  stored.set_raw_data(std::string(tensor.bytes()));
  return name;
}

std::string OnnxGraph::Constant(const Integers& values) {
  onnx::TensorProto& tensor = model_->AddTensor("", onnx::TensorProto::INT64);
  tensor.add_dims(std::ssize(values));
  for (const int64_t value : values) tensor.add_int64_data(value);
  return tensor.name();
}

std::string OnnxGraph::Scalar(float value) {
  onnx::TensorProto& tensor = model_->AddTensor("", onnx::TensorProto::FLOAT);
  tensor.add_float_data(value);
  return tensor.name();
}

std::string OnnxGraph::Node(const std::string& type, const std::vector<std::string>& inputs,
                            const Attributes& attributes) {
  onnx::NodeProto& node = *model_->graph().add_node();
  node.set_op_type(type);
  node.set_name(type + std::to_string(model_->graph().node_size()));
  node.add_output(node.name());
  for (const std::string& input : inputs) node.add_input(input);
  for (const auto& [name, value] : attributes) {
    onnx::AttributeProto& attribute = *node.add_attribute();
    attribute.set_name(name);
    if (const auto* integer = std::get_if<int64_t>(&value)) {
      attribute.set_type(onnx::AttributeProto::INT);
      attribute.set_i(*integer);
    } else if (const auto* number = std::get_if<float>(&value)) {
      attribute.set_type(onnx::AttributeProto::FLOAT);
      attribute.set_f(*number);
    } else {
      attribute.set_type(onnx::AttributeProto::INTS);
      for (const int64_t each : std::get<Integers>(value)) attribute.add_ints(each);
    }
  }
  return node.name();
}

std::string OnnxGraph::Finish(const std::string& value, const std::string& output, int64_t width,
                              const std::vector<std::pair<std::string, std::string>>& metadata) {
  Node("Identity", {value});
  model_->graph().mutable_node()->rbegin()->set_output(0, output);
  Declare(output, {width}, *model_->graph().add_output());
  for (const auto& [key, text] : metadata) {
    onnx::StringStringEntryProto& entry = *model_->proto.add_metadata_props();
    entry.set_key(key);
    entry.set_value(text);
  }
  if (model_->proto.ByteSizeLong() > INT_MAX) {
    throw InputError(
        "the model is above ONNX's limit of 2 GB for one file; export it with --format");
  }
  return model_->proto.SerializeAsString();
}

}  // namespace lockstep
