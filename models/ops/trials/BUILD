load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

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
    visibility = [
        "//models:__subpackages__",
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        "//distributed:collectives",
        "//distributed:sync_batch_norm",
        "//distributed/base:activity",
        "//distributed/base:log",
        "//distributed/gpus:stopwatch",
        "//models/ops:activation",
        "//models/ops:add_norm",
        "//models/ops:kernel_mode",
        "//models/ops:kernels",
        "//models/ops:pixels",
        "//models/ops/cuda:kernels",
        "//models/ops/cuda:operators",
        "//models/ops/plain:activation_kind",
        "//models/ops/plain:adamw_form",
        "//models/ops/plain:batch_norm",
        "//models/ops/plain:dino_loss",
        "//third_party/libtorch",
    ],
)

lockstep_test(
    name = "trials_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":choice",
        "//models/ops/cuda:operators",
        "//testing/simulated_gpus",
        "//testing/simulated_gpus:census",
        "//testing/support:ranks",
        "//third_party/libtorch",
    ],
)
