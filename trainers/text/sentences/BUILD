load("//third_party:rules.bzl", "lockstep_library")

lockstep_library(
    name = "sentence_options",
    srcs = [],
    visibility = [
        "//tools:__pkg__",
        "//trainers/cli/text:__pkg__",
        "//trainers/text/embedder:__pkg__",
    ],
    deps = [],
)

lockstep_library(
    name = "sentence_tokenizer",
    visibility = [
        "//tools/support:__pkg__",
        "//trainers/audit:__pkg__",
        "//trainers/text/embedder:__pkg__",
    ],
    deps = [
        ":sentence_options",
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//distributed/base:printable",
        "//models/text:sentence_folder",
        "//models/text:sentence_steps",
        "//models/text/families",
        "//models/text/parts:text_config",
        "//models/text/tokenizer",
        "//models/text/tokenizer:unicode",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/text:text_model",
        "//trainers/text/predict:inference_model",
        "//trainers/text/predict:windows",
    ],
)

lockstep_library(
    name = "sentence_model",
    visibility = [
        "//tools:__pkg__",
        "//trainers:__subpackages__",
        "//trainers/audit:__pkg__",
        "//trainers/retrieval:__pkg__",
    ],
    deps = [
        ":sentence_options",
        ":sentence_tokenizer",
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//models/text:sentence_encoder",
        "//models/text:sentence_folder",
        "//models/text:sentence_steps",
        "//models/text/families",
        "//models/text/parts:packed_batch",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/data:worker_pool",
        "//trainers/engine:eval_mode",
        "//trainers/run:run_options",
        "//trainers/text/predict:batch_scorer",
        "//trainers/text/predict:inference_model",
    ],
)

lockstep_library(
    name = "embed_texts",
    visibility = ["//tools:__pkg__"],
    deps = [
        ":sentence_model",
        ":sentence_options",
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//distributed/base:printable",
        "//distributed/base:progress_bar",
        "//models/io:atomic_file",
        "//models/io:output",
        "//models/repository",
        "//models/text:sentence_folder",
        "//models/weights:npy",
        "//models/weights:state_dict",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/data/text:text_table",
        "//trainers/run:run_options",
        "//trainers/targets:saved_task",
        "//trainers/text:nli_options",
        "//trainers/text:text_head",
    ],
)
