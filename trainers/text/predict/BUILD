load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "predict_options",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        "//distributed/base:input_error",
        "//distributed/base:printable",
        "//models/text/tokenizer:unicode",
        "//third_party/abseil:strings",
        "//trainers/inference:answer_writer",
        "//trainers/text:nli_options",
    ],
)

lockstep_library(
    name = "windows",
    visibility = ["//trainers/text/sentences:__pkg__"],
    deps = [
        "//models/text/tokenizer:unicode",
        "//third_party/abseil:strings",
    ],
)

lockstep_library(
    name = "answer_rule",
    deps = [
        ":predict_options",
        "//models/io:value",
        "//third_party/libtorch",
        "//trainers/inference:answer_columns",
        "//trainers/targets:target",
        "//trainers/text:text_head",
    ],
)

lockstep_library(
    name = "batch_scorer",
    visibility = [
        "//trainers/audit:__pkg__",
        "//trainers/text/embedder:__pkg__",
        "//trainers/text/sentences:__pkg__",
    ],
    deps = [
        "//distributed/base:input_error",
        "//models/ops/cpu:parallel",
        "//models/text:text_network",
        "//models/text/tokenizer",
        "//third_party/libtorch",
        "//trainers/engine:eval_mode",
        "//trainers/engine:precision",
        "//trainers/run:run_options",
    ],
)

lockstep_library(
    name = "prediction",
    visibility = [
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":answerer",
        ":pipe_rows",
        ":predict_options",
        "//distributed/base:file_descriptor",
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//distributed/base:printable",
        "//distributed/base:progress_bar",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/data/tables:columns",
        "//trainers/data/tables:records",
        "//trainers/data/tables:table_reader",
        "//trainers/data/text:pair_reader",
        "//trainers/inference:answer_writer",
        "//trainers/run:run_options",
        "//trainers/targets:target",
        "//trainers/text:nli_options",
    ],
)

lockstep_library(
    name = "inference_model",
    visibility = [
        "//tools/support:__pkg__",
        "//trainers/audit:__pkg__",
        "//trainers/text/sentences:__pkg__",
    ],
    deps = [
        ":batch_scorer",
        "//distributed/base:input_error",
        "//models/layers:placement",
        "//models/ops/trials:choice",
        "//models/text:model_folder",
        "//models/text:text_network",
        "//third_party/libtorch",
        "//trainers/engine:precision",
        "//trainers/run:run_options",
        "//trainers/text:nli_options",
        "//trainers/text:text_head",
    ],
)

lockstep_library(
    name = "pipe_rows",
    deps = [
        "//distributed/base:file_descriptor",
        "//distributed/base:input_error",
        "//models/io:value",
        "//third_party/abseil:strings",
        "//trainers/data/tables:json_rows",
        "//trainers/data/tables:line_reader",
        "//trainers/data/tables:records",
        "//trainers/inference:answer_writer",
    ],
)

lockstep_library(
    name = "answerer",
    visibility = [
        "//trainers:__subpackages__",
        "//trainers/retrieval:__pkg__",
    ],
    deps = [
        ":answer_rule",
        ":batch_scorer",
        ":inference_model",
        ":predict_options",
        ":windows",
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//distributed/base:printable",
        "//models/text:text_classifier",
        "//models/text/families",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/data:worker_pool",
        "//trainers/engine:eval_mode",
        "//trainers/engine:precision",
        "//trainers/text:text_model",
    ],
)

lockstep_test(
    name = "predict_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":answer_rule",
        ":batch_scorer",
        ":predict_options",
        ":prediction",
        ":windows",
        "//distributed/base:file_text",
        "//models/io:json",
        "//models/text:text_classifier",
        "//models/text/families",
        "//models/weights:state_dict",
        "//testing/support:errors",
        "//testing/support:files",
        "//third_party/libtorch",
        "//trainers/text:nli_demo",
    ],
)
