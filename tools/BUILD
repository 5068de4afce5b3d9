load("//third_party:rules.bzl", "lockstep_binary", "lockstep_library")

exports_files(["environment"])

lockstep_binary(
    name = "loader_bench",
    visibility = ["//visibility:public"],
    deps = [
        ":tool",
        "//distributed/base:log",
        "//models/vision:pixels",
        "//third_party/abseil:flags",
        "//third_party/libtorch",
        "//trainers/data/image:image_data",
        "//trainers/data/image:image_loader",
        "//trainers/engine:flag_checks",
        "//trainers/engine:json",
        "//trainers/vision:features",
    ],
)

lockstep_library(
    name = "tool",
    deps = [
        "//distributed:launch",
        "//distributed/base:input_error",
        "//third_party/libtorch",
        "//trainers/engine:allocator",
        "//trainers/engine:command_line",
    ],
)
