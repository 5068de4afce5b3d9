load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "csv_reader",
    deps = [
        "//distributed/base:input_error",
        "//third_party/abseil:strings",
    ],
)

lockstep_test(
    name = "csv_reader_test",
    deps = [
        ":csv_reader",
        "//testing:errors",
    ],
)

lockstep_library(
    name = "index_file",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":csv_reader",
        ":text_file",
        "//distributed/base:input_error",
        "//third_party/abseil:strings",
    ],
)

lockstep_test(
    name = "index_file_test",
    deps = [
        ":index_file",
        "//testing:errors",
        "//testing:files",
    ],
)

lockstep_library(
    name = "keyed_random",
    visibility = ["//trainers:__subpackages__"],
)

lockstep_test(
    name = "keyed_random_test",
    deps = [":keyed_random"],
)

lockstep_library(
    name = "sampler",
    visibility = ["//trainers:__subpackages__"],
    deps = ["//distributed/base:share"],
)

lockstep_test(
    name = "sampler_test",
    deps = [":sampler"],
)

lockstep_library(
    name = "text_file",
    deps = [
        "//distributed/base:file_descriptor",
        "//distributed/base:input_error",
        "//third_party/abseil:strings",
        "//third_party/libiconv",
    ],
)

lockstep_test(
    name = "text_file_test",
    deps = [
        ":text_file",
        "//testing:errors",
        "//testing:files",
    ],
)

lockstep_library(
    name = "worker_pool",
    visibility = ["//trainers:__subpackages__"],
)

lockstep_test(
    name = "worker_pool_test",
    deps = [":worker_pool"],
)
