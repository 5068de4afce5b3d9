load("//third_party:rules.bzl", "lockstep_library")

lockstep_library(
    name = "checks",
    visibility = ["//tools:__subpackages__"],
    deps = [
        ":trial",
        "//distributed:launch",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "trial",
    deps = [
        "//distributed/base:file_descriptor",
        "//distributed/base:file_text",
        "//models/weights:json",
        "//models/weights:value",
    ],
)
