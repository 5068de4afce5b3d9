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
    name = "batch_norm",
    deps = [
        "//distributed:sync_batch_norm",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "batch_norm_kernels",
    deps = ["//third_party/highway"],
)

lockstep_test(
    name = "batch_norm_test",
    deps = [
        ":batch_norm",
        "//testing:tensors",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "fused_batch_norm",
    deps = [
        ":batch_norm",
        ":batch_norm_kernels",
        "//third_party/libtorch",
    ],
)

lockstep_test(
    name = "fused_batch_norm_test",
    deps = [
        ":fused_batch_norm",
        "//testing:instruction_sets",
        "//testing:tensors",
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
        ":fused_batch_norm",
        "//distributed:collectives",
        "//distributed:sync_batch_norm",
        "//third_party/libtorch",
    ],
)

lockstep_test(
    name = "norm_test",
    deps = [
        ":norm",
        "//testing:ranks",
        "//testing:tensors",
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
