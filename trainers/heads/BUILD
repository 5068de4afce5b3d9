load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "linear_fit",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        "//distributed/base:activity",
        "//third_party/libtorch",
        "//trainers/data:keyed_random",
        "//trainers/targets:target",
    ],
)

lockstep_library(
    name = "head_start",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":linear_fit",
        "//distributed:collectives",
        "//distributed/base:activity",
        "//distributed/base:log",
        "//distributed/base:share",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/targets:target",
    ],
)

lockstep_library(
    name = "share_model",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        "//distributed:collectives",
        "//models/weights:state_dict",
        "//third_party/libtorch",
        "//trainers/targets:target",
    ],
)

lockstep_test(
    name = "heads_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":linear_fit",
        "//testing/support:tensors",
        "//third_party/libtorch",
        "//trainers/targets:label_scheme",
    ],
)
