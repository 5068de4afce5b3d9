load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "fused_batch_norm",
    srcs = [
        "batch_norm_kernels.cc",
        "batch_norm_kernels.h",
        "fused_batch_norm.cc",
    ],
    visibility = [
        "//models/ops:__pkg__",
        "//tools:__subpackages__",
    ],
    deps = [
        ":parallel",
        "//models/ops/plain:batch_norm",
        "//third_party/highway",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "parallel",
    visibility = [
        "//models:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        "//third_party/libtorch",
        "//third_party/openmp",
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
    visibility = ["//models:__subpackages__"],
    deps = [
        ":parallel",
        ":primitives",
        "//distributed/base:share",
        "//third_party/highway",
    ],
)

lockstep_library(
    name = "plain_float",
    srcs = [],
    visibility = [
        "//models:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = ["//third_party/libtorch"],
)

lockstep_library(
    name = "primitives",
    srcs = [
        "convolution_kernels.cc",
        "dropout_kernels.cc",
        "exponential_kernels.cc",
        "gemm.cc",
    ],
    hdrs = [
        "primitives.h",
    ],
    visibility = ["//models:__subpackages__"],
    deps = [
        ":matrix",
        ":parallel",
        ":product",
        ":vectors",
        "//third_party/highway",
        "//third_party/onednn",
    ],
)

lockstep_library(
    name = "matrix",
    srcs = [],
    visibility = ["//models:__subpackages__"],
)

lockstep_library(
    name = "product",
    srcs = [
        "product.cc",
        "product_kernels.cc",
        "product_kernels.h",
    ],
    deps = [
        ":matrix",
        ":parallel",
        "//distributed/base:share",
        "//third_party/highway",
    ],
)

lockstep_library(
    name = "patch_convolution",
    visibility = ["//models:__subpackages__"],
    deps = [
        ":matrix",
        ":parallel",
        ":product",
    ],
)

cc_library(
    name = "vectors",
    textual_hdrs = ["vectors-inl.h"],
    visibility = ["//trainers/optim:__pkg__"],
    deps = ["//third_party/highway"],
)

lockstep_library(
    name = "cpu_attention",
    visibility = ["//models:__subpackages__"],
    deps = [
        ":dropout_mask",
        ":parallel",
        ":primitives",
        "//models/ops/plain:attend_options",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "dropout_mask",
    visibility = ["//models:__subpackages__"],
    deps = [
        ":primitives",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "cpu_inference",
    srcs = [
        "cpu_inference.cc",
        "inference_kernels.cc",
        "inference_kernels.h",
    ],
    visibility = ["//models:__subpackages__"],
    deps = [
        ":parallel",
        ":vectors",
        "//models/ops/plain:branch",
        "//third_party/highway",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "packed_weights",
    visibility = [
        "//models:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":parallel",
        "//third_party/libtorch",
        "//third_party/onednn",
    ],
)

lockstep_test(
    name = "cpu_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":cpu_attention",
        ":cpu_inference",
        ":fused_batch_norm",
        ":packed_weights",
        ":parallel",
        ":patch_convolution",
        ":primitives",
        ":product",
        ":winograd",
        "//models/ops:add_norm",
        "//models/ops:attention",
        "//models/ops:linear",
        "//testing/support:instruction_sets",
        "//testing/support:tensors",
        "//third_party/libtorch",
    ],
)
