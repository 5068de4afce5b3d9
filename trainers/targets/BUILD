load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "label_scheme",
    visibility = [
        "//testing:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        "//distributed/base:input_error",
        "//distributed/base:printable",
        "//models/text/tokenizer:unicode",
        "//third_party/abseil:strings",
        "//trainers/data/tables:table_reader",
        "//trainers/data/text:pairs",
    ],
)

lockstep_test(
    name = "targets_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":label_scheme",
        "//testing/support:errors",
    ],
)
