load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

package(default_testonly = True)

lockstep_library(
    name = "checkpoints",
    srcs = [],
    visibility = ["//:__subpackages__"],
    deps = ["//trainers/engine:checkpoint"],
)

lockstep_library(
    name = "errors",
    srcs = [],
    visibility = ["//:__subpackages__"],
    deps = [
        "//distributed/base:input_error",
        "//third_party/googletest",
    ],
)

lockstep_library(
    name = "files",
    visibility = ["//:__subpackages__"],
    deps = ["//third_party/googletest"],
)

lockstep_library(
    name = "images",
    srcs = [],
    visibility = ["//:__subpackages__"],
    deps = ["//trainers/data/image"],
)

lockstep_library(
    name = "instruction_sets",
    srcs = [],
    visibility = ["//:__subpackages__"],
    deps = [
        "//third_party/googletest",
        "//third_party/highway",
    ],
)

lockstep_library(
    name = "line_task",
    srcs = [],
    visibility = ["//:__subpackages__"],
    deps = [
        "//distributed:launch",
        "//models/weights:state_dict",
        "//third_party/libtorch",
        "//trainers/engine:task",
        "//trainers/optim:sgd",
    ],
)

lockstep_library(
    name = "ranks",
    visibility = ["//:__subpackages__"],
    deps = [
        ":relaunch",
        "//distributed:launch",
        "//distributed:process_group",
        "//distributed:spawn",
        "//third_party/googletest",
        "//third_party/libtorch",
    ],
)

lockstep_test(
    name = "ranks_test",
    deps = [
        ":ranks",
        "//distributed:spawn",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "relaunch",
    srcs = [],
    visibility = ["//:__subpackages__"],
    deps = ["//third_party/googletest"],
)

lockstep_library(
    name = "tensors",
    visibility = ["//:__subpackages__"],
    deps = [
        "//third_party/googletest",
        "//third_party/libtorch",
    ],
)
