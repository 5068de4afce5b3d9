load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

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
        "//models/ops:attention",
        "//models/text/tokenizer",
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
        "//models/layers:block_names",
        "//models/ops:activation",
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

lockstep_library(
    name = "pooling",
    visibility = ["//models/text:__pkg__"],
    deps = [
        ":packed_batch",
        ":text_config",
        "//models/ops/plain:at_least_float",
        "//third_party/libtorch",
    ],
)

lockstep_test(
    name = "parts_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":packed_batch",
        ":text_config",
        ":text_layers",
        "//testing/support:errors",
        "//testing/support:tensors",
        "//third_party/libtorch",
    ],
)
