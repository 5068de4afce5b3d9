load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")
load("//third_party/libprotobuf:copts.bzl", "PROTOBUF_COPTS")

lockstep_library(
    name = "onnx_graph",
    copts = PROTOBUF_COPTS,
    visibility = ["//models:__subpackages__"],
    deps = [
        "//distributed/base:input_error",
        "//models/io:value",
        "//third_party/onnx",
    ],
)

lockstep_library(
    name = "onnx_layers",
    visibility = ["//models:__subpackages__"],
    deps = [
        ":onnx_graph",
        "//models/io:value",
        "//models/ops/plain:activation_kind",
        "//models/ops/plain:quantize",
        "//models/weights:state_dict",
        "//third_party/libtorch",
    ],
)

lockstep_test(
    name = "onnx_test",
    srcs = glob(["*_test.cc"]),
    deps = [":onnx_graph"],
)
