load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "dense",
    visibility = ["//models:__subpackages__"],
    deps = [
        "//models/ops:linear",
        "//models/ops:weight_copies",
        "//models/ops/plain:activation_kind",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "heads",
    visibility = [
        "//models:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":norm",
        "//models/ops:linear",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "norm",
    visibility = [
        "//models:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        "//distributed:collectives",
        "//models/ops:kernels",
        "//models/ops/plain:batch_norm",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "placement",
    visibility = [
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = ["//third_party/libtorch"],
)

lockstep_library(
    name = "recompute",
    visibility = [
        "//models:__subpackages__",
        "//trainers/text/embedder:__pkg__",
    ],
    deps = ["//third_party/libtorch"],
)

lockstep_library(
    name = "transformer_block",
    visibility = ["//models:__subpackages__"],
    deps = [
        ":block_names",
        ":dense",
        ":residual",
        "//models/ops:activation",
        "//models/ops:attention",
        "//models/ops:linear",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "block_names",
    srcs = [],
    visibility = ["//models:__subpackages__"],
)

lockstep_library(
    name = "residual",
    visibility = ["//models:__subpackages__"],
    deps = [
        ":dense",
        "//models/ops:add_norm",
        "//models/ops:kept_paths",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "conv_unit",
    visibility = ["//models:__subpackages__"],
    deps = [
        ":dense",
        ":norm",
        "//models/ops:convolution",
        "//models/ops:fixed_unit",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "patches",
    srcs = [],
    visibility = ["//models:__subpackages__"],
    deps = ["//third_party/libtorch"],
)

lockstep_test(
    name = "layers_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":dense",
        ":heads",
        ":norm",
        ":placement",
        ":recompute",
        ":residual",
        ":transformer_block",
        "//models/ops:dropout",
        "//models/ops:linear",
        "//testing/simulated_gpus",
        "//testing/simulated_gpus:census",
        "//testing/support:ranks",
        "//testing/support:tensors",
        "//third_party/libtorch",
    ],
)
