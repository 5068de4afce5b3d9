load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "nli_demo",
    visibility = [
        "//tools/checks:__pkg__",
        "//trainers/text:__subpackages__",
    ],
    deps = [
        "//models/text:model_folder",
        "//models/text/tokenizer",
        "//third_party/abseil:strings",
        "//trainers/data:keyed_random",
        "//trainers/data/text:pairs",
    ],
)

lockstep_library(
    name = "text_score",
    deps = [
        ":text_head",
        "//distributed/base:printable",
        "//models/io:atomic_file",
        "//models/io:json",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/data/text:pairs",
        "//trainers/targets:target",
    ],
)

lockstep_library(
    name = "script_checkpoint",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//models/io:atomic_file",
        "//models/io:format_version",
        "//models/io:json",
        "//models/io:value",
        "//models/text:model_folder",
        "//models/text/families",
        "//models/text/tokenizer",
        "//models/weights:output_scale",
        "//models/weights:torch_writer",
        "//models/weights:unwrap",
        "//models/weights:weights_file",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/targets:saved_task",
    ],
)

lockstep_library(
    name = "nli_task",
    srcs = [
        "nli_data.cc",
        "nli_setup.cc",
        "nli_task.cc",
    ],
    hdrs = [
        "nli_data.h",
        "nli_setup.h",
        "nli_task.h",
    ],
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":nli_demo",
        ":nli_method",
        ":nli_options",
        ":script_checkpoint",
        ":text_head",
        ":text_model",
        ":text_score",
        ":training_rows",
        "//distributed/base:activity",
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//distributed/base:printable",
        "//distributed/base:progress_bar",
        "//distributed/gpus:upload",
        "//models/io:atomic_file",
        "//models/io:format_version",
        "//models/io:json",
        "//models/ops:attention",
        "//models/ops/trials:choice",
        "//models/text:model_folder",
        "//models/text/families",
        "//models/text/parts:packed_batch",
        "//models/text/parts:text_config",
        "//models/text/tokenizer",
        "//models/weights:state_dict",
        "//third_party/libtorch",
        "//trainers/data:fingerprint",
        "//trainers/data:sampler",
        "//trainers/data/tables:table_reader",
        "//trainers/data/text:mixture",
        "//trainers/data/text:set_classes",
        "//trainers/data/text:token_table",
        "//trainers/engine:on_each_node",
        "//trainers/engine:precision",
        "//trainers/engine:task",
        "//trainers/engine:workload",
        "//trainers/run:run_folder",
        "//trainers/targets:class_names",
        "//trainers/targets:saved_task",
    ],
)

lockstep_library(
    name = "nli_method",
    deps = [
        ":nli_options",
        ":script_checkpoint",
        "//models/text:text_classifier",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/engine:objective",
        "//trainers/optim:adamw",
        "//trainers/optim:optimizer",
        "//trainers/recipes:text_recipe",
        "//trainers/targets:target",
    ],
)

lockstep_library(
    name = "nli_options",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        "//distributed:launch_plan",
        "//distributed/base:input_error",
        "//models/repository",
        "//third_party/abseil:strings",
        "//trainers/data/text:pair_reader",
        "//trainers/data/text:sources",
        "//trainers/recipes:text_recipe",
        "//trainers/run:run_options",
        "//trainers/run:run_plan",
        "//trainers/targets:saved_task",
    ],
)

lockstep_library(
    name = "text_head",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":nli_options",
        "//distributed/base:input_error",
        "//models/text:model_folder",
        "//models/text/families",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/targets:saved_task",
        "//trainers/targets:target",
    ],
)

lockstep_library(
    name = "text_model",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":nli_options",
        ":script_checkpoint",
        "//distributed/base:input_error",
        "//models/text:model_folder",
        "//models/text/parts:text_config",
        "//models/text/tokenizer",
    ],
)

lockstep_library(
    name = "training_rows",
    deps = [
        ":nli_demo",
        ":nli_options",
        "//distributed:launch",
        "//distributed/base:activity",
        "//distributed/base:cores",
        "//distributed/base:input_error",
        "//distributed/base:progress_bar",
        "//models/io:json",
        "//models/text/tokenizer",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/data:fingerprint",
        "//trainers/data:hold_out",
        "//trainers/data/text:pair_reader",
        "//trainers/data/text:token_file",
        "//trainers/data/text:token_table",
        "//trainers/targets:saved_task",
    ],
)

lockstep_test(
    name = "text_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":nli_demo",
        ":nli_method",
        ":nli_options",
        ":nli_task",
        ":script_checkpoint",
        ":text_head",
        ":text_model",
        ":text_score",
        ":training_rows",
        "//distributed/base:file_text",
        "//models/io:json",
        "//models/text/families",
        "//models/text/parts:packed_batch",
        "//models/text/tokenizer",
        "//testing/support:errors",
        "//testing/support:files",
        "//testing/support:ranks",
        "//third_party/libtorch",
    ],
)
