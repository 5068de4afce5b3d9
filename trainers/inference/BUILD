load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "answer_writer",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        "//distributed/base:input_error",
        "//distributed/base:printable",
        "//models/io:atomic_file",
        "//models/io:json",
        "//models/io:value",
        "//third_party/abseil:strings",
        "//trainers/data/tables:csv_writer",
        "//trainers/run:run_plan",
        "//trainers/text/predict:predict_options",
    ],
)

lockstep_library(
    name = "answer_table",
    visibility = ["//tools:__subpackages__"],
    deps = [
        "//distributed/base:input_error",
        "//models/io:atomic_file",
        "//models/io:json",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/data/tables:csv_writer",
    ],
)

lockstep_library(
    name = "sorted_images",
    visibility = ["//tools:__subpackages__"],
    deps = [
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//trainers/data/image/datasets:discovery",
        "//trainers/data/image/datasets:image_folder",
    ],
)

lockstep_test(
    name = "inference_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":answer_table",
        ":answer_writer",
        ":sorted_images",
        "//distributed/base:file_text",
        "//testing/support:errors",
        "//testing/support:files",
        "//third_party/libtorch",
    ],
)
