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
        ":outcome",
        "//distributed/base:log",
        "//models/io:atomic_file",
        "//models/io:json",
        "//models/io:value",
        "//third_party/abseil:crc",
        "//third_party/abseil:strings",
    ],
)

lockstep_test(
    name = "dashboard_test",
    deps = [
        ":dashboard",
        "//distributed/base:file_text",
        "//testing/support:files",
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

lockstep_test(
    name = "html_test",
    deps = [":html"],
)

lockstep_library(
    name = "outcome",
    deps = [
        "//models/io:value",
        "//third_party/abseil:strings",
    ],
)

lockstep_test(
    name = "outcome_test",
    deps = [
        ":outcome",
        "//testing/support:files",
    ],
)
