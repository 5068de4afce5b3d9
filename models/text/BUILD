load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "model_folder",
    visibility = [
        "//testing:__subpackages__",
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":text_config",
        "//distributed/base:file_text",
        "//distributed/base:input_error",
        "//models/io:atomic_file",
        "//models/io:format_version",
        "//models/io:json",
        "//models/io:value",
        "//models/repository",
        "//models/text/families",
        "//models/text/tokenizer",
        "//models/text/tokenizer:sentence_piece",
        "//models/weights:safetensors",
        "//models/weights:weights_file",
        "//third_party/abseil:strings",
    ],
)

lockstep_library(
    name = "packed_batch",
    visibility = [
        "//models:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":text_config",
        "//distributed/base:share",
        "//distributed/gpus:upload",
        "//models/layers:attention",
        "//models/text/tokenizer",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "text_classifier",
    visibility = [
        "//tools/checks:__pkg__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":text_config",
        ":text_layers",
        "//distributed/base:input_error",
        "//models/io:value",
        "//models/kernels:choice",
        "//models/layers:at_least_float",
        "//models/text/families:trunk",
        "//models/weights:state_dict",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "text_config",
    visibility = [
        "//models:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        "//distributed/base:input_error",
        "//models/io:value",
        "//models/layers:activation",
        "//models/layers:block_names",
        "//third_party/abseil:strings",
    ],
)

lockstep_library(
    name = "text_layers",
    visibility = ["//models:__subpackages__"],
    deps = [
        ":packed_batch",
        ":text_config",
        "//models/layers:dense",
        "//models/layers:recompute",
        "//models/layers:transformer_block",
        "//third_party/libtorch",
    ],
)

lockstep_test(
    name = "text_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":model_folder",
        ":packed_batch",
        ":text_classifier",
        ":text_config",
        ":text_layers",
        "//models/io:json",
        "//models/text/families",
        "//models/weights:state_dict",
        "//testing/support:errors",
        "//testing/support:files",
        "//testing/support:tensors",
        "//third_party/libtorch",
    ],
)
