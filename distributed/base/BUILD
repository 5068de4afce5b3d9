load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "activity",
    visibility = ["//visibility:public"],
)

lockstep_test(
    name = "activity_test",
    deps = [":activity"],
)

lockstep_library(
    name = "cores",
    visibility = [
        "//distributed:__subpackages__",
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
)

lockstep_test(
    name = "cores_test",
    deps = [
        ":cores",
        "//testing/support:files",
    ],
)

lockstep_library(
    name = "environment",
    visibility = ["//:__subpackages__"],
    deps = [
        ":input_error",
        "//third_party/abseil:strings",
    ],
)

lockstep_test(
    name = "environment_test",
    deps = [
        ":environment",
        "//testing/support:errors",
    ],
)

lockstep_library(
    name = "fields",
    visibility = [
        "//distributed:__subpackages__",
        "//models:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = ["//third_party/abseil:strings"],
)

lockstep_test(
    name = "fields_test",
    deps = [":fields"],
)

lockstep_library(
    name = "file_descriptor",
    srcs = [],
    visibility = [
        "//distributed:__subpackages__",
        "//models:__subpackages__",
        "//testing:__subpackages__",
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
)

lockstep_library(
    name = "file_text",
    srcs = [],
    visibility = ["//:__subpackages__"],
)

lockstep_library(
    name = "input_error",
    srcs = [],
    visibility = ["//visibility:public"],
    deps = ["//third_party/abseil:strings"],
)

lockstep_library(
    name = "log",
    visibility = ["//:__subpackages__"],
    deps = [
        ":printable",
        "//third_party/abseil:strings",
        "//third_party/glog",
    ],
)

lockstep_test(
    name = "log_test",
    deps = [":log"],
)

lockstep_library(
    name = "progress_bar",
    visibility = [
        "//models:__subpackages__",
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":activity",
        ":log",
        "//third_party/abseil:strings",
    ],
)

lockstep_test(
    name = "progress_bar_test",
    deps = [":progress_bar"],
)

lockstep_library(
    name = "share",
    srcs = [],
    visibility = ["//:__subpackages__"],
)

lockstep_test(
    name = "share_test",
    deps = [":share"],
)

lockstep_library(
    name = "version",
    srcs = [],
    visibility = [
        "//distributed:__subpackages__",
        "//trainers:__subpackages__",
    ],
)

lockstep_library(
    name = "printable",
    visibility = [
        "//distributed:__subpackages__",
        "//models:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        "//third_party/abseil:strings",
        "//third_party/icu:headers",
    ],
)

lockstep_test(
    name = "printable_test",
    deps = [":printable"],
)

lockstep_library(
    name = "process_limits",
    visibility = ["//distributed:__subpackages__"],
    deps = [":input_error"],
)

lockstep_test(
    name = "process_limits_test",
    deps = [
        ":process_limits",
        "//testing/support:errors",
    ],
)
