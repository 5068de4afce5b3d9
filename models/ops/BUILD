load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

package(default_visibility = [
    "//models:__subpackages__",
    "//tools:__subpackages__",
    "//trainers:__subpackages__",
])

lockstep_library(
    name = "kernel_mode",
    srcs = [],
)

lockstep_library(
    name = "kernels",
    deps = [
        ":pixels",
        "//distributed:collectives",
        "//distributed:sync_batch_norm",
        "//models/ops/cpu:fused_batch_norm",
        "//models/ops/cuda:kernels",
        "//models/ops/plain:batch_norm",
        "//models/ops/plain:dino_loss",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "pixels",
    deps = [
        "//models/ops/cuda:operators",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "activation",
    visibility = ["//models:__subpackages__"],
    deps = [
        "//models/ops/cpu:elementwise",
        "//models/ops/cpu:operands",
        "//models/ops/cpu:parallel",
        "//models/ops/cuda:kernels",
        "//models/ops/plain:activation",
        "//models/ops/plain:activation_kind",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "add_norm",
    visibility = ["//models:__subpackages__"],
    deps = [
        ":dropout",
        "//models/ops/cpu:cpu_add_norm",
        "//models/ops/cpu:operands",
        "//models/ops/cuda:kernels",
        "//models/ops/plain:branch",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "attention",
    visibility = [
        "//models:__subpackages__",
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        "//distributed/gpus:upload",
        "//models/ops/cpu:cpu_attention",
        "//models/ops/cpu:operands",
        "//models/ops/plain:attend_options",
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
        "//models/ops/cpu:matrix",
        "//models/ops/cpu:operands",
        "//models/ops/cpu:row_sums",
        "//models/ops/cpu/convolution:depthwise",
        "//models/ops/cpu/convolution:direct",
        "//models/ops/cpu/convolution:patch_convolution",
        "//models/ops/cpu/convolution:winograd",
        "//models/ops/cpu/packed:int8_layer",
        "//models/ops/cpu/packed:packed_weights",
        "//models/ops/plain:batch_norm",
        "//models/ops/plain:pixel_rows",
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
        "//models/ops/cpu:dropout_mask",
        "//models/ops/cpu:elementwise",
        "//models/ops/cpu:operands",
        "//models/ops/cpu:parallel",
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
        ":activation",
        ":weight_copies",
        "//models/ops/cpu:elementwise",
        "//models/ops/cpu:gemm",
        "//models/ops/cpu:operands",
        "//models/ops/cpu:product",
        "//models/ops/cpu:row_sums",
        "//models/ops/cpu/packed:int8_layer",
        "//models/ops/cpu/packed:packed_matrix",
        "//models/ops/cpu/packed:packed_weights",
        "//models/ops/plain:activation_kind",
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
        "//models/ops/cpu:operands",
        "//models/ops/cpu:parallel",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "pooling",
    deps = [
        "//models/ops/cpu:elementwise",
        "//models/ops/cpu:operands",
        "//models/ops/cpu:parallel",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "fixed_unit",
    deps = [
        ":convolution",
        "//models/ops/cpu:operands",
        "//models/ops/cpu:product",
        "//models/ops/cpu/convolution:folded",
        "//models/ops/cpu/convolution:winograd",
        "//models/ops/cpu/packed:int8_layer",
        "//models/ops/cpu/packed:packed_weights",
        "//models/ops/plain:batch_norm",
        "//models/ops/plain:pixel_rows",
        "//third_party/libtorch",
    ],
)

lockstep_test(
    name = "ops_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":activation",
        ":add_norm",
        ":attention",
        ":convolution",
        ":dropout",
        ":fixed_unit",
        ":kept_paths",
        ":kernels",
        ":linear",
        ":pixels",
        ":pooling",
        ":weight_copies",
        "//models/ops/cpu:gemm",
        "//models/ops/cpu:instructions",
        "//models/ops/cpu:product",
        "//models/ops/cpu/convolution:winograd",
        "//models/ops/cpu/packed:packed_weights",
        "//models/ops/cuda:operators",
        "//testing/simulated_gpus",
        "//testing/simulated_gpus:census",
        "//testing/support:instruction_sets",
        "//testing/support:ranks",
        "//testing/support:tensors",
        "//third_party/libtorch",
    ],
)
