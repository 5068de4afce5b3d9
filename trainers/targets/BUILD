load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "label_scheme",
    visibility = [
        "//testing:__subpackages__",
        "//tools:__pkg__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":class_list",
        ":nli_labels",
        "//distributed/base:input_error",
        "//distributed/base:printable",
        "//third_party/abseil:strings",
        "//trainers/data/tables:plain_name",
        "//trainers/data/tables:table_reader",
    ],
)

lockstep_library(
    name = "saved_task",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":label_scheme",
        "//distributed/base:input_error",
        "//models/io:format_version",
        "//models/io:value",
    ],
)

lockstep_library(
    name = "class_counts",
    deps = [
        "//distributed/base:printable",
        "//models/io:value",
        "//third_party/abseil:strings",
        "//trainers/run/report:html",
    ],
)

lockstep_library(
    name = "class_list",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        "//distributed/base:input_error",
        "//distributed/base:printable",
        "//models/io:json",
        "//third_party/abseil:strings",
        "//trainers/data/tables:list_cell",
    ],
)

lockstep_library(
    name = "class_names",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":class_list",
        ":label_scheme",
        "//distributed/base:input_error",
        "//distributed/base:printable",
        "//third_party/abseil:strings",
        "//third_party/icu",
    ],
)

lockstep_library(
    name = "nli_labels",
    visibility = ["//trainers:__subpackages__"],
    deps = ["//trainers/data/tables:plain_name"],
)

lockstep_library(
    name = "precision_curve",
    srcs = [],
    deps = ["//third_party/libtorch"],
)

lockstep_library(
    name = "verdict",
    deps = [
        ":class_counts",
        "//distributed/base:printable",
        "//third_party/abseil:strings",
        "//trainers/data/tables:table_reader",
    ],
)

lockstep_library(
    name = "confidence",
    deps = [
        "//third_party/libtorch",
        "//trainers/run/report:html",
    ],
)

lockstep_library(
    name = "correlation",
    visibility = ["//trainers/text/embedder:__pkg__"],
    deps = ["//third_party/libtorch"],
)

lockstep_test(
    name = "targets_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":class_list",
        ":class_names",
        ":label_scheme",
        ":nli_labels",
        ":saved_task",
        ":target",
        "//models/io:json",
        "//testing/support:errors",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "target",
    srcs = [
        "classes.cc",
        "confusion.cc",
        "confusion.h",
        "multi_label.cc",
        "nli.cc",
        "regression.cc",
        "target.cc",
    ],
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":class_counts",
        ":class_list",
        ":confidence",
        ":correlation",
        ":label_scheme",
        ":precision_curve",
        ":verdict",
        "//distributed/base:input_error",
        "//distributed/base:printable",
        "//models/io:value",
        "//models/weights:output_scale",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/data/tables:table_reader",
        "//trainers/run/report:html",
        "//trainers/run/report:measures",
        "//trainers/run/report:outcome",
    ],
)
