load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "model_folder",
    visibility = [
        "//models:__subpackages__",
        "//testing:__subpackages__",
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        "//distributed/base:file_text",
        "//distributed/base:input_error",
        "//models/io:atomic_file",
        "//models/io:format_version",
        "//models/io:json",
        "//models/io:output",
        "//models/io:value",
        "//models/repository",
        "//models/repository:known_keys",
        "//models/repository:lora",
        "//models/text/families",
        "//models/text/parts:text_config",
        "//models/text/tokenizer",
        "//models/text/tokenizer:sentence_piece",
        "//models/weights:safetensors",
        "//models/weights:unwrap",
        "//models/weights:weights_file",
        "//third_party/abseil:strings",
    ],
)

lockstep_library(
    name = "text_classifier",
    visibility = [
        "//models:__subpackages__",
        "//tools/checks:__pkg__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":text_network",
        "//models/io:value",
        "//models/layers:dense",
        "//models/ops:activation",
        "//models/ops/plain:at_least_float",
        "//models/text/parts:packed_batch",
        "//models/text/parts:text_config",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "pooling_layer",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":model_folder",
        "//models/io:value",
        "//models/text/families",
        "//models/text/parts:text_config",
        "//models/weights:state_dict",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "text_network",
    visibility = [
        "//models/text/export:__pkg__",
        "//trainers/text:__pkg__",
        "//trainers/text/embedder:__pkg__",
        "//trainers/text/predict:__pkg__",
    ],
    deps = [
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//models/io:value",
        "//models/ops/trials:choice",
        "//models/text/families:encoder",
        "//models/text/parts:packed_batch",
        "//models/text/parts:pooling",
        "//models/text/parts:text_config",
        "//models/weights:state_dict",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "sentence_steps",
    visibility = [
        "//trainers/retrieval:__pkg__",
        "//trainers/text/embedder:__pkg__",
        "//trainers/text/sentences:__pkg__",
    ],
    deps = [
        "//distributed/base:file_text",
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//distributed/base:printable",
        "//models/io:hub",
        "//models/io:json",
        "//models/io:value",
        "//models/ops/plain:activation_kind",
        "//models/repository",
        "//models/repository:known_keys",
        "//models/text/parts:text_config",
        "//third_party/abseil:strings",
    ],
)

lockstep_library(
    name = "sentence_encoder",
    visibility = [
        "//models:__subpackages__",
        "//trainers/text/embedder:__pkg__",
        "//trainers/text/sentences:__pkg__",
    ],
    deps = [
        ":sentence_steps",
        ":text_network",
        "//distributed/base:input_error",
        "//models/layers:dense",
        "//models/ops:activation",
        "//models/ops/plain:activation_kind",
        "//models/ops/plain:at_least_float",
        "//models/ssl:l2_normalize",
        "//models/text/parts:packed_batch",
        "//models/text/parts:text_config",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "sentence_folder",
    visibility = [
        "//models:__subpackages__",
        "//tools:__pkg__",
        "//trainers:__subpackages__",
        "//trainers/audit:__pkg__",
        "//trainers/text/embedder:__pkg__",
        "//trainers/text/sentences:__pkg__",
    ],
    deps = [
        ":model_folder",
        ":sentence_steps",
        "//distributed/base:input_error",
        "//models/io:atomic_file",
        "//models/io:hub",
        "//models/io:json",
        "//models/io:value",
        "//models/repository",
        "//models/text/families",
        "//models/text/parts:text_config",
        "//models/weights:safetensors",
        "//models/weights:state_dict",
        "//models/weights:weights_file",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
    ],
)

lockstep_test(
    name = "text_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":model_folder",
        ":pooling_layer",
        ":sentence_encoder",
        ":text_classifier",
        "//models/io:json",
        "//models/text/families",
        "//models/text/parts:packed_batch",
        "//models/text/tokenizer",
        "//models/weights:state_dict",
        "//testing/support:errors",
        "//testing/support:files",
        "//testing/support:tensors",
        "//third_party/libtorch",
    ],
)
