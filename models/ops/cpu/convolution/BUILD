load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "direct",
    visibility = ["//models/ops:__subpackages__"],
    deps = [
        "//models/ops/cpu:activations",
        "//models/ops/cpu:matrix",
        "//models/ops/cpu:scratch",
        "//models/ops/cpu/packed:onednn",
        "//models/ops/cpu/packed:packed_matrix",
    ],
)

lockstep_library(
    name = "patch_convolution",
    visibility = ["//models/ops:__subpackages__"],
    deps = [
        "//models/ops/cpu:matrix",
        "//models/ops/cpu:parallel",
        "//models/ops/cpu:product",
    ],
)

lockstep_library(
    name = "depthwise",
    srcs = [
        "depthwise.cc",
        "depthwise_kernels.cc",
        "depthwise_kernels.h",
    ],
    visibility = ["//models/ops:__subpackages__"],
    deps = [
        "//models/ops/cpu:activations",
        "//models/ops/cpu:matrix",
        "//models/ops/cpu:parallel",
        "//models/ops/cpu:scratch",
        "//models/ops/cpu:vectors",
        "//third_party/highway",
    ],
)

lockstep_library(
    name = "winograd",
    srcs = [
        "winograd.cc",
        "winograd_kernels.cc",
        "winograd_kernels.h",
        "winograd_narrow.cc",
        "winograd_narrow.h",
        "winograd_tiles.cc",
        "winograd_tiles.h",
    ],
    visibility = ["//models/ops:__subpackages__"],
    deps = [
        "//distributed/base:share",
        "//models/ops/cpu:gemm",
        "//models/ops/cpu:parallel",
        "//third_party/highway",
    ],
)

lockstep_library(
    name = "folded",
    visibility = ["//models/ops:__subpackages__"],
    deps = [
        "//models/ops/cpu:matrix",
        "//models/ops/cpu/packed:onednn",
        "//models/ops/plain:batch_norm",
        "//models/ops/plain:made_once",
        "//third_party/libtorch",
    ],
)

lockstep_test(
    name = "convolution_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":patch_convolution",
        ":winograd",
        "//testing/support:instruction_sets",
        "//testing/support:tensors",
        "//third_party/libtorch",
    ],
)
