load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "findings",
    deps = [
        "//distributed/base:input_error",
        "//distributed/base:progress_bar",
        "//models/io:value",
        "//third_party/libtorch",
        "//trainers/heads:linear_fit",
        "//trainers/targets:target",
    ],
)

lockstep_library(
    name = "audited_rows",
    srcs = [],
    visibility = ["//tools:__pkg__"],
    deps = [
        "//models/io:value",
        "//third_party/libtorch",
        "//trainers/run/report:html",
        "//trainers/targets:target",
    ],
)

lockstep_library(
    name = "audit",
    visibility = ["//tools:__pkg__"],
    deps = [
        ":audited_rows",
        ":findings",
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//models/io:json",
        "//models/io:output",
        "//models/io:value",
        "//third_party/abseil:strings",
        "//trainers/data:hold_out",
        "//trainers/data/tables:csv_writer",
        "//trainers/run/report:html",
        "//trainers/run/report:page",
        "//trainers/targets:target",
    ],
)

lockstep_library(
    name = "audit_images",
    visibility = ["//tools:__pkg__"],
    deps = [
        ":audited_rows",
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//models/io:value",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/data:hold_out",
        "//trainers/data/image:data_request",
        "//trainers/data/image:image_data",
        "//trainers/data/image:image_loader",
        "//trainers/data/image/datasets:image_source",
        "//trainers/data/image/datasets:listing",
        "//trainers/inference:sorted_images",
        "//trainers/targets:label_scheme",
        "//trainers/targets:target",
        "//trainers/vision/eval:features",
        "//trainers/vision/eval:thumbnails",
    ],
)

lockstep_library(
    name = "audit_texts",
    visibility = ["//tools:__pkg__"],
    deps = [
        ":audited_rows",
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//distributed/base:progress_bar",
        "//models/io:json",
        "//models/io:value",
        "//models/repository",
        "//models/text:sentence_folder",
        "//models/text/parts:packed_batch",
        "//models/text/tokenizer",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/data/text:pair_reader",
        "//trainers/data/text:pairs",
        "//trainers/data/text:set_classes",
        "//trainers/run:run_options",
        "//trainers/run/report:html",
        "//trainers/targets:class_names",
        "//trainers/targets:label_scheme",
        "//trainers/targets:target",
        "//trainers/text:nli_options",
        "//trainers/text/sentences:sentence_model",
        "//trainers/text/sentences:sentence_tokenizer",
    ],
)

lockstep_test(
    name = "audit_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":findings",
        "//testing/support:errors",
        "//third_party/libtorch",
        "//trainers/targets:label_scheme",
    ],
)
