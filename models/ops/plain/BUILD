load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "activation_kind",
    srcs = [],
    visibility = ["//models:__subpackages__"],
)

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
    visibility = ["//models:__subpackages__"],
    deps = [
        ":activation",
        ":activation_kind",
        "//distributed:sync_batch_norm",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "attend_options",
    srcs = [],
    visibility = ["//models:__subpackages__"],
    deps = ["//third_party/libtorch"],
)

lockstep_library(
    name = "adamw_form",
    srcs = [],
    visibility = [
        "//models:__subpackages__",
        "//trainers:__subpackages__",
    ],
)

lockstep_library(
    name = "dino_loss",
    visibility = ["//models:__subpackages__"],
    deps = [
        ":at_least_float",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "branch",
    srcs = [],
    visibility = ["//models:__subpackages__"],
    deps = ["//third_party/libtorch"],
)

lockstep_library(
    name = "activation",
    visibility = ["//models/ops:__subpackages__"],
    deps = [
        ":activation_kind",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "quantize",
    visibility = [
        "//models:__subpackages__",
        "//models/ops:__subpackages__",
    ],
    deps = ["//third_party/libtorch"],
)

lockstep_library(
    name = "pixel_rows",
    srcs = [],
    visibility = [
        "//models:__subpackages__",
        "//models/ops:__subpackages__",
    ],
    deps = ["//third_party/libtorch"],
)

lockstep_library(
    name = "made_once",
    srcs = [],
    visibility = [
        "//models:__subpackages__",
        "//models/ops:__subpackages__",
    ],
)

lockstep_test(
    name = "plain_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":batch_norm",
        ":dino_loss",
        "//testing/support:tensors",
        "//third_party/libtorch",
    ],
)
