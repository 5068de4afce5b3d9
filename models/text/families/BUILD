load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "families",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = [
        "bert.h",
        "deberta.h",
        "families.h",
        "modernbert.h",
    ],
    visibility = [
        "//models:__subpackages__",
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":encoder",
        "//distributed/base:input_error",
        "//distributed/gpus:upload",
        "//models/io:value",
        "//models/layers:recompute",
        "//models/ops:dropout",
        "//models/ops:linear",
        "//models/text/parts:text_config",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "encoder",
    srcs = [],
    visibility = ["//models:__subpackages__"],
    deps = [
        "//models/text/parts:packed_batch",
        "//models/text/parts:text_layers",
        "//third_party/libtorch",
    ],
)

lockstep_test(
    name = "families_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":families",
        "//models/io:json",
        "//testing/support:errors",
    ],
)
