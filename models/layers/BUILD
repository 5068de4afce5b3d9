load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "at_least_float",
    srcs = [],
    visibility = [
        "//models:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = ["//third_party/libtorch"],
)

lockstep_library(
    name = "attention",
    visibility = [
        "//models:__subpackages__",
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":attend_options",
        ":cpu_attention",
        "//distributed/gpus:upload",
        "//models/kernels/cpu:plain_float",
        "//third_party/libtorch",
    ],
)

lockstep_test(
    name = "attention_test",
    deps = [
        ":attention",
        "//testing/simulated_gpus",
        "//testing/support:tensors",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "batch_norm",
    visibility = ["//models:__subpackages__"],
    deps = [
        "//distributed:sync_batch_norm",
        "//third_party/libtorch",
    ],
)

lockstep_test(
    name = "batch_norm_test",
    deps = [
        ":batch_norm",
        "//testing/support:tensors",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "convolution",
    visibility = [
        "//models:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//models/kernels/cpu:patch_convolution",
        "//models/kernels/cpu:plain_float",
        "//models/kernels/cpu:primitives",
        "//models/kernels/cpu:winograd",
        "//third_party/libtorch",
    ],
)

lockstep_test(
    name = "convolution_test",
    deps = [
        ":convolution",
        "//models/kernels/cpu:primitives",
        "//models/kernels/cpu:winograd",
        "//testing/support:tensors",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "cpu_attention",
    deps = [
        ":attend_options",
        ":dropout",
        "//models/kernels/cpu:parallel",
        "//models/kernels/cpu:primitives",
        "//third_party/libtorch",
    ],
)

lockstep_test(
    name = "cpu_attention_test",
    deps = [
        ":attention",
        ":cpu_attention",
        "//testing/support:instruction_sets",
        "//testing/support:tensors",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "dense",
    visibility = ["//models:__subpackages__"],
    deps = [
        ":linear",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
    ],
)

lockstep_test(
    name = "dense_test",
    deps = [
        ":dense",
        "//testing/support:tensors",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "dropout",
    visibility = [
        "//models:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//models/kernels/cpu:parallel",
        "//models/kernels/cpu:plain_float",
        "//models/kernels/cpu:primitives",
        "//third_party/libtorch",
    ],
)

lockstep_test(
    name = "dropout_test",
    deps = [
        ":dropout",
        "//testing/support:instruction_sets",
        "//testing/support:tensors",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "heads",
    visibility = ["//models:__subpackages__"],
    deps = [
        ":linear",
        ":norm",
        "//third_party/libtorch",
    ],
)

lockstep_test(
    name = "heads_test",
    deps = [
        ":heads",
        "//testing/support:tensors",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "linear",
    visibility = [
        "//models:__subpackages__",
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        "//models/kernels/cpu:plain_float",
        "//models/kernels/cpu:primitives",
        "//third_party/libtorch",
    ],
)

lockstep_test(
    name = "linear_test",
    deps = [
        ":linear",
        "//testing/support:tensors",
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
        ":batch_norm",
        "//distributed:collectives",
        "//models/kernels",
        "//third_party/libtorch",
    ],
)

lockstep_test(
    name = "norm_test",
    deps = [
        ":norm",
        "//testing/support:ranks",
        "//testing/support:tensors",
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

lockstep_test(
    name = "placement_test",
    deps = [
        ":placement",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "recompute",
    visibility = ["//models:__subpackages__"],
    deps = ["//third_party/libtorch"],
)

lockstep_test(
    name = "recompute_test",
    deps = [
        ":dropout",
        ":linear",
        ":recompute",
        "//testing/support:tensors",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "transformer_block",
    visibility = ["//models:__subpackages__"],
    deps = [
        ":activation",
        ":attention",
        ":block_names",
        ":dense",
        ":dropout",
        "//third_party/libtorch",
    ],
)

lockstep_test(
    name = "transformer_block_test",
    deps = [
        ":transformer_block",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "activation",
    visibility = ["//models:__subpackages__"],
    deps = ["//third_party/libtorch"],
)

lockstep_test(
    name = "activation_test",
    deps = [
        ":activation",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "block_names",
    srcs = [],
    visibility = ["//models:__subpackages__"],
)

lockstep_library(
    name = "attend_options",
    srcs = [],
    deps = ["//third_party/libtorch"],
)
