load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "answer_writer",
    visibility = [
        "//tools:__pkg__",
        "//trainers:__subpackages__",
    ],
    deps = [
        "//distributed/base:input_error",
        "//distributed/base:printable",
        "//models/io:json",
        "//models/io:output",
        "//models/io:value",
        "//third_party/abseil:strings",
        "//trainers/data/tables:columns",
        "//trainers/data/tables:csv_writer",
        "//trainers/data/tables:records",
    ],
)

lockstep_library(
    name = "answer_table",
    visibility = ["//tools:__subpackages__"],
    deps = [
        ":answer_columns",
        ":answer_writer",
        "//models/io:atomic_file",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/data/tables:columns",
        "//trainers/targets:target",
    ],
)

lockstep_library(
    name = "sorted_images",
    link = ["//trainers/data/tables:parquet_rows"],
    visibility = [
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
        "//trainers/audit:__pkg__",
        "//trainers/retrieval:__pkg__",
    ],
    deps = [
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//trainers/data/image:data_request",
        "//trainers/data/image:discovery",
        "//trainers/data/image/datasets:image_folder",
    ],
)

lockstep_library(
    name = "image_answers",
    visibility = ["//tools:__subpackages__"],
    deps = [
        ":answer_table",
        ":answer_writer",
        ":heat_maps",
        ":set_scorer",
        ":sorted_images",
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//models/layers:heads",
        "//models/layers:placement",
        "//models/vision:backbone_file",
        "//models/weights:state_dict",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/data/image:data_request",
        "//trainers/data/image:image_data",
        "//trainers/targets:target",
        "//trainers/vision:as_trained",
        "//trainers/vision/eval:features",
    ],
)

lockstep_library(
    name = "answer_columns",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        "//models/io:value",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/targets:target",
    ],
)

lockstep_library(
    name = "occlusion",
    deps = [
        "//third_party/libtorch",
        "//trainers/targets:target",
    ],
)

lockstep_library(
    name = "heat_maps",
    deps = [
        ":occlusion",
        "//models/io:output",
        "//models/layers:heads",
        "//models/vision:image_size",
        "//models/vision:preprocessing",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/data:keyed_random",
        "//trainers/data/image/augment:view",
        "//trainers/data/image/bitmap:image",
        "//trainers/data/image/codecs:encode",
        "//trainers/data/image/datasets:image_source",
        "//trainers/targets:target",
        "//trainers/vision/eval:features",
    ],
)

lockstep_library(
    name = "set_scorer",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/data/image:image_data",
        "//trainers/targets:target",
    ],
)

lockstep_test(
    name = "inference_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":answer_table",
        ":answer_writer",
        ":occlusion",
        ":sorted_images",
        "//distributed/base:file_text",
        "//testing/support:errors",
        "//testing/support:files",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/data/tables:columns",
        "//trainers/targets:label_scheme",
    ],
)
