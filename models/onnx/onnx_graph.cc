#include "models/onnx/onnx_graph.h"

#include <climits>
#include <map>

#include "distributed/base/input_error.h"
#include "third_party/onnx/onnx.pb.h"

namespace lockstep {
namespace {

constexpr int kIrVersion = 8;
constexpr int kOpset = 17;

onnx::TensorProto::DataType TypeNamed(std::string_view name) {
  static const std::map<std::string_view, onnx::TensorProto::DataType> kTypes = {
      {"float32", onnx::TensorProto::FLOAT},
      {"int8", onnx::TensorProto::INT8},
      {"uint8", onnx::TensorProto::UINT8},
      {"int32", onnx::TensorProto::INT32},
      {"int64", onnx::TensorProto::INT64}};
  return kTypes.at(name);
}

void Declare(const std::string& name, std::string_view type_name, const OnnxGraph::Sizes& sizes,
             onnx::ValueInfoProto& value) {
  value.set_name(name);
  onnx::TypeProto::Tensor& type = *value.mutable_type()->mutable_tensor_type();
  type.set_elem_type(TypeNamed(type_name));
  for (const auto& size : sizes) {
    onnx::TensorShapeProto::Dimension& dimension = *type.mutable_shape()->add_dim();
    if (const int64_t* fixed = std::get_if<int64_t>(&size)) {
      dimension.set_dim_value(*fixed);
    } else {
      dimension.set_dim_param(std::get<std::string>(size));
    }
  }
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

OnnxGraph::OnnxGraph() : model_(std::make_unique<Model>()) {
  model_->proto.set_ir_version(kIrVersion);
  model_->proto.add_opset_import()->set_version(kOpset);
  model_->proto.set_producer_name("Lockstep");
  model_->graph().set_name("model");
}

OnnxGraph::~OnnxGraph() = default;

std::string OnnxGraph::Input(const std::string& name, std::string_view type, const Sizes& sizes) {
  Declare(name, type, sizes, *model_->graph().add_input());
  return name;
}

std::string OnnxGraph::Weights(const std::string& name, const StoredTensor& tensor) {
  onnx::TensorProto& stored = model_->AddTensor(name, TypeNamed(tensor.type().name));
  for (const int64_t size : tensor.sizes()) stored.add_dims(size);
  stored.set_raw_data(std::string(tensor.bytes()));
  return stored.name();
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

std::string OnnxGraph::Cast(const std::string& value, std::string_view type) {
  return Node("Cast", {value}, {{"to", int64_t{TypeNamed(type)}}});
}

void OnnxGraph::Output(const std::string& value, const std::string& name, const Sizes& sizes) {
  Node("Identity", {value});
  model_->graph().mutable_node()->rbegin()->set_output(0, name);
  Declare(name, "float32", sizes, *model_->graph().add_output());
}

std::string OnnxGraph::Finish(const Metadata& metadata) {
  for (const auto& [key, text] : metadata) {
    onnx::StringStringEntryProto& entry = *model_->proto.add_metadata_props();
    entry.set_key(key);
    entry.set_value(text);
  }
  if (model_->proto.ByteSizeLong() > INT_MAX) {
    throw InputError(
        "the model is above ONNX's limit of 2 GB for one file; export it with --int8 or --format");
  }
  return model_->proto.SerializeAsString();
}

}  // namespace lockstep
