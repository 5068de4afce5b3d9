load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "mlflow_server",
    visibility = ["//trainers/cli:__pkg__"],
    deps = [
        "//distributed/base:environment",
        "//distributed/base:input_error",
        "//models/io:http",
        "//models/io:json",
        "//models/io:value",
        "//third_party/abseil:strings",
    ],
)

lockstep_library(
    name = "mlflow_names",
    deps = [
        "//distributed/base:printable",
        "//models/io:json",
        "//models/io:value",
        "//third_party/abseil:strings",
    ],
)

lockstep_library(
    name = "tracker",
    srcs = [
        "mlflow_run.cc",
        "tracker.cc",
    ],
    hdrs = [
        "mlflow_run.h",
        "tracker.h",
    ],
    visibility = ["//trainers/run:__pkg__"],
    deps = [
        ":mlflow_names",
        ":mlflow_server",
        "//distributed:stop_signal",
        "//distributed/base:activity",
        "//distributed/base:file_text",
        "//distributed/base:log",
        "//models/io:json",
        "//models/io:value",
        "//third_party/abseil:strings",
        "//trainers/run/report:scalars",
    ],
)

lockstep_test(
    name = "mlflow_names_test",
    deps = [
        ":mlflow_names",
        "//models/io:json",
    ],
)
