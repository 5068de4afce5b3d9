load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "diagnosis",
    deps = [
        "//distributed/base:activity",
        "//distributed/base:topology",
        "//third_party/abseil:strings",
    ],
)

lockstep_library(
    name = "failure",
    visibility = ["//distributed:__subpackages__"],
    deps = [
        "//distributed/base:log",
        "//distributed/base:printable",
        "//third_party/rapidjson",
    ],
)

lockstep_library(
    name = "lifeline",
    visibility = ["//distributed:__subpackages__"],
    deps = [
        "//distributed/base:fields",
        "//distributed/base:file_descriptor",
    ],
)

lockstep_library(
    name = "watchdog",
    visibility = ["//distributed:__subpackages__"],
    deps = [
        ":diagnosis",
        ":failure",
        ":roster",
        "//distributed/base:log",
        "//distributed/base:signals",
        "//third_party/abseil:strings",
    ],
)

lockstep_library(
    name = "roster",
    visibility = ["//distributed:__subpackages__"],
    deps = [
        ":lifeline",
        "//distributed/base:file_descriptor",
    ],
)

lockstep_test(
    name = "faults_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":diagnosis",
        ":failure",
        ":lifeline",
        ":watchdog",
        "//distributed/base:file_text",
        "//distributed/base:input_error",
        "//distributed/base:signals",
        "//testing/support:files",
        "//testing/support:ranks",
        "//third_party/libtorch",
    ],
)
