load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "features",
    visibility = ["//:__subpackages__"],
    deps = [
        "//distributed/base:progress_bar",
        "//distributed/base:share",
        "//distributed/gpus:upload",
        "//models/layers:at_least_float",
        "//models/vision:backbone",
        "//third_party/libtorch",
        "//trainers/data/image:image_loader",
        "//trainers/data/image/datasets:image_source",
        "//trainers/engine:precision",
        "//trainers/run:run_options",
    ],
)

lockstep_library(
    name = "knn",
    srcs = [
        "knn.cc",
    ],
    hdrs = [
        "knn.h",
    ],
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":class_scores",
        ":features",
        "//distributed:collectives",
        "//distributed/base:activity",
        "//models/ssl:l2_normalize",
        "//third_party/libtorch",
        "//trainers/data:keyed_random",
        "//trainers/data/image/datasets:image_data",
        "//trainers/data/image/datasets:image_source",
        "//trainers/run/report:html",
        "//trainers/vision:bad_images",
    ],
)

lockstep_library(
    name = "class_scores",
    visibility = [
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        "//third_party/abseil:strings",
        "//trainers/data/image:image_loader",
        "//trainers/data/image/codecs:encode",
        "//trainers/data/image/datasets:image_source",
        "//trainers/run/report:html",
    ],
)

lockstep_library(
    name = "collapse",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":features",
        "//distributed:collectives",
        "//models/ssl:l2_normalize",
        "//third_party/libtorch",
        "//trainers/data:keyed_random",
    ],
)

lockstep_test(
    name = "eval_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":class_scores",
        ":collapse",
        ":features",
        ":knn",
        "//models/vision:families",
        "//testing/support:ranks",
        "//testing/support:tensors",
        "//third_party/libtorch",
        "//trainers/data/image/datasets:demo_images",
    ],
)
