load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "pairs",
    visibility = ["//trainers:__subpackages__"],
    deps = ["//third_party/abseil:strings"],
)

lockstep_test(
    name = "pairs_test",
    deps = [":pairs"],
)

lockstep_library(
    name = "mixture",
    visibility = [
        "//testing:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = ["//trainers/data:keyed_random"],
)

lockstep_test(
    name = "mixture_test",
    deps = [":mixture"],
)

lockstep_library(
    name = "pair_reader",
    srcs = [
        "pair_columns.cc",
        "pair_reader.cc",
        "text_rows.cc",
    ],
    hdrs = [
        "pair_columns.h",
        "pair_reader.h",
        "text_rows.h",
    ],
    visibility = [
        "//testing:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":label_scheme",
        ":pairs",
        "//distributed/base:input_error",
        "//distributed/base:printable",
        "//models/io:json",
        "//models/io:value",
        "//models/text/tokenizer:unicode",
        "//third_party/abseil:strings",
        "//trainers/data/tables:json_rows",
        "//trainers/data/tables:parquet_reader",
        "//trainers/data/tables:skipped_lines",
        "//trainers/data/tables:table_reader",
    ],
)

lockstep_test(
    name = "pair_reader_test",
    deps = [
        ":pair_reader",
        "//models/io:json",
        "//testing/support:errors",
        "//testing/support:files",
        "//third_party/abseil:strings",
        "//trainers/data:keyed_random",
    ],
)

lockstep_library(
    name = "sources",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        "//distributed/base:input_error",
        "//third_party/abseil:strings",
    ],
)

lockstep_test(
    name = "sources_test",
    deps = [
        ":sources",
        "//testing/support:errors",
    ],
)

lockstep_library(
    name = "token_table",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":pairs",
        "//distributed:process_group",
        "//distributed/base:progress_bar",
        "//models/text/tokenizer",
        "//third_party/libtorch",
        "//trainers/data:worker_pool",
    ],
)

lockstep_test(
    name = "token_table_test",
    deps = [
        ":token_table",
        "//models/text/tokenizer",
        "//testing/support:errors",
        "//testing/support:ranks",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "label_scheme",
    visibility = [
        "//testing:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":pairs",
        "//distributed/base:input_error",
        "//distributed/base:printable",
        "//models/text/tokenizer:unicode",
        "//third_party/abseil:strings",
        "//trainers/data/tables:table_reader",
    ],
)

lockstep_test(
    name = "label_scheme_test",
    deps = [
        ":label_scheme",
        "//testing/support:errors",
    ],
)

lockstep_library(
    name = "hold_out",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":pairs",
        "//trainers/data:fingerprint",
        "//trainers/data:keyed_random",
    ],
)

lockstep_test(
    name = "hold_out_test",
    deps = [":hold_out"],
)

lockstep_library(
    name = "token_file",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        "//distributed/base:file_descriptor",
        "//models/io:atomic_file",
        "//models/io:format_version",
        "//models/io:json",
        "//models/io:value",
        "//models/text/tokenizer",
        "//third_party/abseil:strings",
        "//third_party/zlib",
    ],
)

lockstep_test(
    name = "token_file_test",
    deps = [
        ":token_file",
        "//testing/support:files",
    ],
)
