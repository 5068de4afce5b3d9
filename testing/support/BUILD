load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

package(
    default_testonly = True,
    default_visibility = ["//:__subpackages__"],
)

lockstep_library(
    name = "checkpoints",
    srcs = [],
    deps = [
        "//models/io:format_version",
        "//trainers/run:checkpoint",
    ],
)

lockstep_library(
    name = "errors",
    srcs = [],
    deps = [
        "//distributed/base:input_error",
        "//third_party/googletest",
    ],
)

lockstep_library(
    name = "fault_injector",
    hdrs = [],
    deps = [
        "//distributed/base:activity",
        "//distributed/base:file_descriptor",
    ],
    alwayslink = True,
)

lockstep_library(
    name = "files",
    deps = ["//third_party/googletest"],
)

lockstep_library(
    name = "images",
    srcs = [],
    deps = ["//trainers/data/image/bitmap:image"],
)

lockstep_library(
    name = "instruction_sets",
    srcs = [],
    deps = [
        "//third_party/googletest",
        "//third_party/highway",
    ],
)

lockstep_library(
    name = "line_task",
    srcs = [],
    deps = [
        "//distributed:collectives",
        "//models/weights:state_dict",
        "//third_party/libtorch",
        "//trainers/engine:task",
        "//trainers/optim:sgd",
    ],
)

lockstep_library(
    name = "ranks",
    deps = [
        ":relaunch",
        "//distributed:launch",
        "//distributed:process_group",
        "//third_party/googletest",
        "//third_party/libtorch",
    ],
)

lockstep_test(
    name = "ranks_test",
    deps = [
        ":ranks",
        "//distributed/meeting:spawn",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "relaunch",
    srcs = [],
    deps = ["//third_party/googletest"],
)

lockstep_library(
    name = "tensors",
    deps = [
        "//third_party/googletest",
        "//third_party/libtorch",
    ],
)

filegroup(
    name = "python",
    srcs = glob(["*.py"]) + ["//trainers:trainers.bzl"],
)

lockstep_library(
    name = "lone_rank",
    srcs = [],
    deps = [
        "//distributed:collectives",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "method_run",
    srcs = [],
    deps = [
        ":lone_rank",
        ":optimizer_step",
        "//models/vision:families",
        "//third_party/libtorch",
        "//trainers/vision:image_method",
    ],
)

lockstep_library(
    name = "optimizer_step",
    srcs = [],
    deps = [
        "//third_party/libtorch",
        "//trainers/optim:optimizer",
    ],
)
