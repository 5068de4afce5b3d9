load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "image_model",
    srcs = [
        "convnext_export.cc",
        "efficientnet_export.cc",
        "family_export.h",
        "image_model.cc",
        "onnx_convolutions.cc",
        "onnx_convolutions.h",
        "resnet_export.cc",
        "vit_export.cc",
    ],
    visibility = ["//tools:__subpackages__"],
    deps = [
        ":onnx_int8",
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//models/io:atomic_file",
        "//models/io:format_version",
        "//models/io:json",
        "//models/io:output",
        "//models/io:value",
        "//models/onnx:onnx_graph",
        "//models/onnx:onnx_layers",
        "//models/repository",
        "//models/vision:backbone",
        "//models/vision:backbone_file",
        "//models/vision:families",
        "//models/vision:image_size",
        "//models/vision:resnet",
        "//models/vision:resnet_names",
        "//models/vision:vit",
        "//models/vision:vit_names",
        "//models/weights:safetensors",
        "//models/weights:state_dict",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "detectron2",
    visibility = ["//tools:__pkg__"],
    deps = ["//third_party/abseil:strings"],
)

lockstep_library(
    name = "onnx_int8",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        "//models/ops:convolution",
        "//models/ops/cpu/packed:int8_layer",
        "//models/ops/cpu/packed:packed_weights",
        "//models/ops/plain:quantize",
        "//models/vision:backbone",
        "//third_party/libtorch",
    ],
)

lockstep_test(
    name = "export_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":detectron2",
        ":image_model",
        "//models/repository",
        "//models/vision:families",
        "//models/vision:image_size",
        "//models/vision:vit",
        "//models/weights:state_dict",
        "//models/weights:torch_writer",
        "//testing/support:errors",
        "//testing/support:files",
        "//third_party/libtorch",
    ],
)
