load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "backbone_flags",
    visibility = ["//tools:__subpackages__"],
    deps = [
        "//models/repository",
        "//models/vision:backbone",
        "//models/vision:backbone_file",
        "//models/vision:families",
        "//models/vision:image_size",
        "//third_party/libtorch",
        "//trainers/cli:flag_group",
        "//trainers/cli/image:resize_flag",
    ],
)

lockstep_library(
    name = "inference",
    visibility = ["//tools:__subpackages__"],
    deps = [
        ":backbone_flags",
        ":idle_flags",
        "//distributed/base:cores",
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//distributed/gpus",
        "//models/layers:placement",
        "//models/ops/trials:choice",
        "//models/repository",
        "//models/vision:backbone_file",
        "//models/vision:image_size",
        "//models/vision:vit",
        "//third_party/abseil:flags",
        "//third_party/libtorch",
        "//trainers/cli:command_line",
        "//trainers/cli:flag_group",
        "//trainers/cli:model_flags",
        "//trainers/cli/image:data_flags",
        "//trainers/cli/text:text_flags",
        "//trainers/data/image:data_request",
        "//trainers/engine:precision",
        "//trainers/run:run_options",
        "//trainers/vision:as_trained",
        "//trainers/vision/eval:features",
    ],
)

lockstep_library(
    name = "tool",
    visibility = [
        "//testing:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//distributed:launch",
        "//distributed/base:input_error",
        "//third_party/libtorch",
        "//trainers/cli:about",
        "//trainers/cli:allocator",
        "//trainers/cli:command_line",
        "//trainers/cli:quick_exit",
    ],
)

lockstep_library(
    name = "programs",
    visibility = ["//tools:__subpackages__"],
    deps = ["//distributed/base:input_error"],
)

lockstep_test(
    name = "support_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":backbone_flags",
        ":inference",
        ":tool",
        "//models/vision:families",
        "//models/vision:image_size",
        "//models/weights:state_dict",
        "//models/weights:torch_writer",
        "//testing/support:errors",
        "//testing/support:files",
        "//third_party/abseil:flags",
        "//third_party/libtorch",
        "//trainers/cli:command_line",
    ],
)

lockstep_library(
    name = "text_export",
    visibility = ["//tools:__subpackages__"],
    deps = [
        "//distributed/base:file_text",
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//distributed/base:printable",
        "//models/io:output",
        "//models/repository",
        "//models/text/export:text_onnx",
        "//models/text/families",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/quantization:compare_texts",
        "//trainers/text:nli_options",
        "//trainers/text:text_head",
        "//trainers/text:text_model",
        "//trainers/text/predict:inference_model",
        "//trainers/text/sentences:sentence_tokenizer",
    ],
)

lockstep_library(
    name = "idle_flags",
    visibility = ["//tools:__pkg__"],
    deps = [
        "//models/repository",
        "//trainers/cli:command_line",
        "//trainers/cli/image:data_flags",
        "//trainers/cli/text:text_flags",
    ],
)
