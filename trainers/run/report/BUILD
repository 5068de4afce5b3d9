load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "dashboard",
    srcs = [
        "dashboard.cc",
        "event_file.cc",
        "event_file.h",
    ],
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":html",
        ":measures",
        ":outcome",
        ":page",
        ":scalars",
        "//distributed/base:log",
        "//models/io:atomic_file",
        "//models/io:json",
        "//models/io:value",
        "//third_party/abseil:crc",
        "//third_party/abseil:strings",
    ],
)

lockstep_library(
    name = "html",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        "//distributed/base:printable",
        "//third_party/abseil:strings",
    ],
)

lockstep_library(
    name = "outcome",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":measures",
        "//models/io:value",
        "//third_party/abseil:strings",
    ],
)

lockstep_library(
    name = "measures",
    visibility = ["//trainers:__subpackages__"],
    deps = ["//models/io:value"],
)

lockstep_library(
    name = "scalars",
    visibility = ["//trainers:__subpackages__"],
    deps = ["//models/io:value"],
)

lockstep_library(
    name = "page",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":html",
        "//third_party/abseil:strings",
    ],
)

lockstep_test(
    name = "report_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":dashboard",
        ":html",
        ":outcome",
        "//distributed/base:file_text",
        "//models/io:json",
        "//testing/support:files",
    ],
)
