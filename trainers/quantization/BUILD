load("//third_party:rules.bzl", "lockstep_library")

lockstep_library(
    name = "agreement",
    deps = [
        "//distributed/base:log",
        "//models/io:json",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/targets:target",
    ],
)

lockstep_library(
    name = "compare_texts",
    visibility = ["//tools:__subpackages__"],
    deps = [
        ":agreement",
        "//distributed/base:log",
        "//distributed/base:progress_bar",
        "//models/text:sentence_folder",
        "//models/text/export:text_onnx",
        "//third_party/abseil:strings",
        "//trainers/data/text:pair_reader",
        "//trainers/data/text:sentence_reader",
        "//trainers/data/text:set_classes",
        "//trainers/text:nli_options",
        "//trainers/text:text_score",
        "//trainers/text/embedder:set_scores",
        "//trainers/text/predict:answerer",
        "//trainers/text/sentences:sentence_model",
    ],
)

lockstep_library(
    name = "quantize_images",
    visibility = ["//tools:__subpackages__"],
    deps = [
        ":agreement",
        "//distributed/base:cores",
        "//distributed/base:input_error",
        "//models/layers:heads",
        "//models/vision:backbone_file",
        "//models/vision/export:onnx_int8",
        "//models/weights:state_dict",
        "//trainers/data/image:data_request",
        "//trainers/data/image:image_data",
        "//trainers/inference:set_scorer",
        "//trainers/inference:sorted_images",
        "//trainers/vision:as_trained",
        "//trainers/vision/eval:features",
    ],
)
