load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "onednn",
    visibility = ["//models/ops:__subpackages__"],
    deps = [
        "//models/ops/cpu:scratch",
        "//third_party/onednn",
    ],
)

lockstep_library(
    name = "packed_matrix",
    visibility = ["//models/ops:__subpackages__"],
    deps = [
        ":onednn",
        "//models/ops/cpu:activations",
        "//models/ops/cpu:operands",
        "//models/ops/cpu:padded",
        "//models/ops/cpu:parallel",
        "//models/ops/cpu:scratch",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "packed_weights",
    visibility = [
        "//models:__subpackages__",
        "//models/ops:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        "//models/ops/plain:batch_norm",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "int8_layer",
    srcs = [
        "int8_kernels.cc",
        "int8_layer.cc",
    ],
    hdrs = [
        "int8_kernels.h",
        "int8_layer.h",
    ],
    visibility = [
        "//models:__subpackages__",
        "//models/ops:__subpackages__",
    ],
    deps = [
        ":onednn",
        ":packed_matrix",
        "//models/ops/cpu:activations",
        "//models/ops/cpu:elementwise",
        "//models/ops/cpu:matrix",
        "//models/ops/cpu:operands",
        "//models/ops/cpu:parallel",
        "//models/ops/cpu:scratch",
        "//models/ops/plain:activation_kind",
        "//models/ops/plain:batch_norm",
        "//models/ops/plain:quantize",
        "//third_party/highway",
        "//third_party/libtorch",
    ],
)

lockstep_test(
    name = "packed_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":int8_layer",
        ":packed_weights",
        "//models/ops:fixed_unit",
        "//models/ops:linear",
        "//models/ops/cpu:parallel",
        "//testing/support:instruction_sets",
        "//testing/support:tensors",
        "//third_party/libtorch",
    ],
)

# The products in int8 again, as a processor without VNNI computes them.
cc_test(
    name = "avx2_test",
    size = "small",
    args = ["--gtest_filter=Int8LayerTest.*"],
    env = {"ONEDNN_MAX_CPU_ISA": "AVX2"},
    deps = [":packed_test_lib"],
)
