load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

package(default_visibility = [
    "//models:__subpackages__",
    "//tools:__subpackages__",
    "//trainers:__subpackages__",
])

lockstep_library(
    name = "choice",
    srcs = [
        "choice.cc",
        "measures.cc",
        "transformer_trials.cc",
        "trials.cc",
    ],
    hdrs = [
        "choice.h",
        "measures.h",
        "transformer_trials.h",
        "trials.h",
    ],
    deps = [
        ":adamw_form",
        ":dino_loss",
        ":kernel_mode",
        ":kernels",
        ":pixels",
        "//distributed:collectives",
        "//distributed:sync_batch_norm",
        "//distributed/base:activity",
        "//distributed/base:log",
        "//distributed/gpus:stopwatch",
        "//models/kernels/cuda:kernels",
        "//models/kernels/cuda:operators",
        "//models/layers:activation",
        "//models/layers:activation_kind",
        "//models/layers:add_norm",
        "//models/layers:batch_norm",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "kernel_mode",
    srcs = [],
)

lockstep_library(
    name = "kernels",
    deps = [
        ":dino_loss",
        ":pixels",
        "//distributed:collectives",
        "//distributed:sync_batch_norm",
        "//models/kernels/cpu:fused_batch_norm",
        "//models/kernels/cuda:kernels",
        "//models/layers:batch_norm",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "pixels",
    deps = [
        "//models/kernels/cuda:kernels",
        "//models/kernels/cuda:operators",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "adamw_form",
    srcs = [],
)

lockstep_library(
    name = "dino_loss",
    deps = [
        "//models/layers:at_least_float",
        "//third_party/libtorch",
    ],
)

lockstep_test(
    name = "kernels_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":choice",
        ":dino_loss",
        ":kernels",
        ":pixels",
        "//models/kernels/cuda:operators",
        "//testing/simulated_gpus",
        "//testing/simulated_gpus:census",
        "//testing/support:ranks",
        "//testing/support:tensors",
        "//third_party/libtorch",
    ],
)
