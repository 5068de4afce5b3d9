load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "csv_row",
    deps = ["//third_party/abseil:strings"],
)

lockstep_test(
    name = "csv_row_test",
    deps = [":csv_row"],
)

lockstep_library(
    name = "fingerprint",
    srcs = [],
    visibility = ["//trainers:__subpackages__"],
    deps = ["//third_party/abseil:strings"],
)

lockstep_library(
    name = "index_file",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":table_reader",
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
    name = "line_reader",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        "//distributed/base:activity",
        "//distributed/base:file_descriptor",
        "//distributed/base:input_error",
        "//third_party/libiconv",
        "//third_party/zlib",
    ],
)

lockstep_test(
    name = "line_reader_test",
    deps = [
        ":line_reader",
        "//distributed/base:file_text",
        "//testing:errors",
        "//testing:files",
        "//third_party/zlib",
    ],
)

lockstep_library(
    name = "read_at",
    srcs = [],
    visibility = ["//trainers:__subpackages__"],
    deps = [
        "//distributed/base:file_descriptor",
        "//distributed/base:input_error",
    ],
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
    name = "table_reader",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":csv_row",
        ":line_reader",
        "//distributed/base:input_error",
        "//third_party/abseil:strings",
    ],
)

lockstep_test(
    name = "table_reader_test",
    deps = [
        ":table_reader",
        "//testing:errors",
        "//testing:files",
    ],
)

lockstep_library(
    name = "tar",
    visibility = [
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":read_at",
        "//distributed/base:file_descriptor",
        "//distributed/base:input_error",
        "//third_party/abseil:strings",
    ],
)

lockstep_test(
    name = "tar_test",
    deps = [
        ":keyed_random",
        ":tar",
        "//testing:errors",
        "//testing:files",
    ],
)

lockstep_library(
    name = "worker_pool",
    visibility = [
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = ["//distributed/base:activity"],
)

lockstep_test(
    name = "worker_pool_test",
    deps = [":worker_pool"],
)
