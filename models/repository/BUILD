load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "repository",
    visibility = [
        "//models:__subpackages__",
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        "//distributed/base:file_text",
        "//distributed/base:input_error",
        "//models/io:hub",
        "//models/io:json",
        "//models/io:value",
    ],
)

lockstep_test(
    name = "repository_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":repository",
        "//testing/support:errors",
        "//testing/support:files",
    ],
)
