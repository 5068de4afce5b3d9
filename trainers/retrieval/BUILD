load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "nearest",
    visibility = ["//trainers/text/embedder:__pkg__"],
    deps = [
        "//distributed/base:activity",
        "//models/ssl:l2_normalize",
        "//models/text:sentence_steps",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "retrieval_scores",
    visibility = [
        "//tools:__pkg__",
        "//trainers/text/embedder:__pkg__",
    ],
    deps = [
        ":nearest",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "search_result",
    deps = [
        ":nearest",
        ":retrieval_scores",
        "//distributed/base:log",
        "//models/io:value",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/inference:answer_writer",
        "//trainers/targets:target",
    ],
)

lockstep_library(
    name = "search_images",
    visibility = ["//tools:__pkg__"],
    deps = [
        ":nearest",
        ":search_result",
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//models/io:value",
        "//models/text:sentence_steps",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/data/image:data_request",
        "//trainers/data/image:image_data",
        "//trainers/data/image:image_loader",
        "//trainers/inference:sorted_images",
        "//trainers/vision/eval:features",
    ],
)

lockstep_library(
    name = "search_texts",
    visibility = ["//tools:__pkg__"],
    deps = [
        ":answer_index",
        ":nearest",
        ":search_result",
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//distributed/base:progress_bar",
        "//models/io:json",
        "//models/io:value",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/data/tables:columns",
        "//trainers/data/text:pair_reader",
        "//trainers/data/text:text_table",
        "//trainers/inference:answer_writer",
        "//trainers/text/sentences:sentence_model",
    ],
)

lockstep_library(
    name = "reranker",
    visibility = ["//tools:__pkg__"],
    deps = [
        ":nearest",
        ":search_texts",
        "//distributed/base:input_error",
        "//distributed/base:progress_bar",
        "//models/io:value",
        "//third_party/libtorch",
        "//trainers/run:run_options",
        "//trainers/text/predict:answerer",
    ],
)

lockstep_library(
    name = "answer_index",
    deps = [
        "//models/io:json",
        "//models/io:value",
        "//third_party/abseil:strings",
        "//trainers/data/tables:list_cell",
    ],
)

lockstep_test(
    name = "retrieval_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":nearest",
        "//models/text:sentence_steps",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
    ],
)
