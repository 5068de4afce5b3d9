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
        ":activations",
        ":elementwise",
        ":operands",
        ":parallel",
        "//models/ops/plain:activation_kind",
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
    name = "operands",
    srcs = [],
    visibility = [
        "//models:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":activations",
        ":instructions",
        "//third_party/libtorch",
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
    visibility = ["//models/ops:__subpackages__"],
    deps = [
        ":matrix",
        ":parallel",
        "//distributed/base:share",
        "//third_party/highway",
    ],
)

cc_library(
    name = "vectors",
    textual_hdrs = ["vectors-inl.h"],
    visibility = [
        "//models/ops:__subpackages__",
        "//trainers/optim:__pkg__",
    ],
    deps = [
        ":activations",
        "//third_party/highway",
    ],
)

lockstep_library(
    name = "dropout_mask",
    visibility = ["//models:__subpackages__"],
    deps = [
        ":elementwise",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "activations",
    srcs = [],
    visibility = ["//models/ops:__subpackages__"],
)

lockstep_library(
    name = "instructions",
    visibility = [
        "//models/ops:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = ["//third_party/onednn"],
)

lockstep_library(
    name = "elementwise",
    textual_hdrs = ["elementwise-inl.h"],
    visibility = ["//models/ops:__subpackages__"],
    deps = [
        ":activations",
        ":vectors",
        "//models/ops/plain:activation_kind",
        "//third_party/highway",
    ],
)

lockstep_library(
    name = "gemm",
    visibility = ["//models/ops:__subpackages__"],
    deps = [
        ":matrix",
        ":parallel",
        ":product",
        "//third_party/onednn",
    ],
)

lockstep_library(
    name = "cpu_add_norm",
    srcs = [
        "add_norm_kernels.cc",
        "add_norm_kernels.h",
        "cpu_add_norm.cc",
    ],
    visibility = ["//models/ops:__subpackages__"],
    deps = [
        ":activations",
        ":dropout_mask",
        ":elementwise",
        ":operands",
        ":parallel",
        "//models/ops/plain:branch",
        "//third_party/highway",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "scratch",
    visibility = ["//models/ops:__subpackages__"],
    deps = ["//third_party/highway"],
)

lockstep_library(
    name = "padded",
    visibility = ["//models/ops/cpu/packed:__pkg__"],
    deps = [
        ":activations",
        ":matrix",
        ":vectors",
        "//third_party/highway",
    ],
)

lockstep_library(
    name = "attention_kernels",
    deps = [
        ":matrix",
        ":padded",
        ":vectors",
        "//third_party/highway",
    ],
)

lockstep_library(
    name = "cpu_attention",
    visibility = ["//models/ops:__subpackages__"],
    deps = [
        ":attention_kernels",
        ":dropout_mask",
        ":elementwise",
        ":gemm",
        ":operands",
        ":padded",
        ":parallel",
        ":scratch",
        "//models/ops/plain:attend_options",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "row_sums",
    visibility = ["//models/ops:__subpackages__"],
    deps = [
        ":elementwise",
        ":operands",
        ":parallel",
        "//third_party/libtorch",
    ],
)

lockstep_test(
    name = "cpu_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":cpu_add_norm",
        ":cpu_attention",
        ":elementwise",
        ":fused_batch_norm",
        ":gemm",
        ":parallel",
        ":product",
        "//models/ops:add_norm",
        "//models/ops:attention",
        "//models/ops:dropout",
        "//testing/support:instruction_sets",
        "//testing/support:tensors",
        "//third_party/libtorch",
    ],
)
