load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "batch_shuffle",
    deps = [
        "//distributed:collectives",
        "//distributed/gpus:recording",
        "//distributed/gpus:upload",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "byol",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":l2_normalize",
        ":momentum",
        "//distributed:collectives",
        "//models/layers:dense",
        "//models/layers:heads",
        "//models/vision:backbone",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "moco",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":batch_shuffle",
        ":l2_normalize",
        ":momentum",
        "//distributed:collectives",
        "//models/ops:linear",
        "//models/vision:backbone",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "momentum",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        "//distributed:collectives",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "l2_normalize",
    srcs = [],
    visibility = [
        "//models/text:__pkg__",
        "//trainers:__subpackages__",
    ],
    deps = [
        "//models/ops/plain:at_least_float",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "gather",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        "//distributed:collectives",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "dino",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":l2_normalize",
        "//distributed:collectives",
        "//models/layers:heads",
        "//models/ops:kernels",
        "//models/ops:linear",
        "//models/vision:backbone",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "sentence_losses",
    visibility = ["//trainers/text/embedder:__pkg__"],
    deps = ["//third_party/libtorch"],
)

lockstep_test(
    name = "ssl_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":batch_shuffle",
        ":byol",
        ":dino",
        ":gather",
        ":moco",
        ":momentum",
        "//models/vision:families",
        "//testing/support:lone_rank",
        "//testing/support:ranks",
        "//testing/support:tensors",
        "//third_party/libtorch",
    ],
)
