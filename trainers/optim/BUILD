load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "adamw",
    visibility = [
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":adamw_kernels",
        ":chunks",
        ":clip",
        ":optimizer",
        "//models/ops/cpu:parallel",
        "//models/ops/cuda:kernels",
        "//models/ops/plain:adamw_form",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "adamw_kernels",
    deps = [
        "//models/ops/cpu:vectors",
        "//third_party/highway",
    ],
)

lockstep_library(
    name = "optimizer",
    visibility = [
        "//testing:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":clip",
        "//distributed:collectives",
        "//distributed:optimizer_shards",
        "//distributed/base:input_error",
        "//models/io:value",
        "//models/ops:weight_copies",
        "//models/ops/plain:adamw_form",
        "//models/ssl:momentum",
        "//models/weights:state_dict",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "lars",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":clip",
        ":sgd",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "loss_scaler",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        "//models/io:value",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "schedule",
    visibility = ["//trainers:__subpackages__"],
)

lockstep_library(
    name = "sgd",
    visibility = [
        "//testing:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":optimizer",
        "//distributed/base:input_error",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "chunks",
    srcs = [],
    deps = ["//third_party/libtorch"],
)

lockstep_library(
    name = "clip",
    visibility = [
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":adamw_kernels",
        ":chunks",
        "//models/ops/cpu:operands",
        "//models/ops/cpu:parallel",
        "//models/ops/cuda:kernels",
        "//third_party/libtorch",
    ],
)

lockstep_test(
    name = "optim_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":adamw",
        ":adamw_kernels",
        ":clip",
        ":lars",
        ":loss_scaler",
        ":optimizer",
        ":schedule",
        ":sgd",
        "//testing/simulated_gpus",
        "//testing/simulated_gpus:census",
        "//testing/support:errors",
        "//testing/support:instruction_sets",
        "//testing/support:lone_rank",
        "//testing/support:optimizer_step",
        "//testing/support:ranks",
        "//testing/support:tensors",
        "//third_party/libtorch",
    ],
)
