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

lockstep_library(
    name = "dense",
    visibility = ["//models:__subpackages__"],
    deps = [
        ":linear",
        ":weight_copies",
        "//third_party/abseil:strings",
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

lockstep_library(
    name = "heads",
    visibility = [
        "//models:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":linear",
        ":norm",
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
    visibility = ["//models:__subpackages__"],
    deps = ["//third_party/libtorch"],
)

lockstep_library(
    name = "transformer_block",
    visibility = ["//models:__subpackages__"],
    deps = [
        ":activation",
        ":attention",
        ":block_names",
        ":dense",
        ":residual",
        ":weight_copies",
        "//models/kernels/cpu:plain_float",
        "//models/kernels/cuda:kernels",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "activation",
    visibility = ["//models:__subpackages__"],
    deps = [
        ":activation_kind",
        "//models/kernels/cpu:parallel",
        "//models/kernels/cpu:plain_float",
        "//models/kernels/cpu:primitives",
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

lockstep_library(
    name = "activation_kind",
    srcs = [],
    visibility = ["//models:__subpackages__"],
)

lockstep_library(
    name = "add_norm",
    visibility = ["//models:__subpackages__"],
    deps = [
        ":dropout",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "weight_copies",
    visibility = [
        "//models:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = ["//third_party/libtorch"],
)

lockstep_library(
    name = "kept_paths",
    deps = [
        "//models/kernels/cpu:parallel",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "residual",
    visibility = ["//models:__subpackages__"],
    deps = [
        ":add_norm",
        ":dense",
        ":kept_paths",
        "//models/kernels/cpu:plain_float",
        "//models/kernels/cuda:kernels",
        "//third_party/libtorch",
    ],
)

lockstep_test(
    name = "layers_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":activation",
        ":add_norm",
        ":attention",
        ":batch_norm",
        ":convolution",
        ":cpu_attention",
        ":dense",
        ":dropout",
        ":heads",
        ":kept_paths",
        ":linear",
        ":norm",
        ":placement",
        ":recompute",
        ":residual",
        ":transformer_block",
        ":weight_copies",
        "//models/kernels/cpu:primitives",
        "//models/kernels/cpu:winograd",
        "//testing/simulated_gpus",
        "//testing/simulated_gpus:census",
        "//testing/support:instruction_sets",
        "//testing/support:ranks",
        "//testing/support:tensors",
        "//third_party/libtorch",
    ],
)
