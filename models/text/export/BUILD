load("//third_party:rules.bzl", "lockstep_library")

lockstep_library(
    name = "text_onnx",
    srcs = [
        "onnx_encoders.cc",
        "onnx_encoders.h",
        "text_onnx.cc",
    ],
    visibility = [
        "//tools:__subpackages__",
        "//trainers/quantization:__pkg__",
    ],
    deps = [
        "//distributed/base:input_error",
        "//models/io:format_version",
        "//models/onnx:onnx_layers",
        "//models/ops/plain:quantize",
        "//models/text:model_folder",
        "//models/text:sentence_encoder",
        "//models/text:sentence_folder",
        "//models/text:text_classifier",
        "//models/text:text_network",
        "//models/text/families",
        "//models/text/parts:text_config",
        "//models/text/tokenizer",
        "//models/weights:state_dict",
    ],
)
