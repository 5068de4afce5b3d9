load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "shard_images",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        "//trainers/data:read_at",
        "//trainers/data/image/datasets:image_files",
    ],
)

lockstep_test(
    name = "shard_images_test",
    deps = [
        ":braces",
        ":shard_images",
        ":shard_index",
        ":tar",
        "//testing/support:files",
        "//third_party/abseil:strings",
        "//trainers/data:sampler",
    ],
)

lockstep_library(
    name = "shard_index",
    visibility = [
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":shard_description",
        ":tar",
        "//distributed/base:activity",
        "//distributed/base:input_error",
        "//distributed/base:printable",
        "//distributed/base:progress_bar",
        "//third_party/abseil:strings",
        "//trainers/data/image/codecs:decode",
        "//trainers/data/image/datasets:image_folder",
        "//trainers/data/image/datasets:listing",
    ],
)

lockstep_test(
    name = "shard_index_test",
    deps = [
        ":shard_description",
        ":shard_index",
        ":tar",
        "//testing/support:errors",
        "//testing/support:files",
        "//third_party/abseil:strings",
    ],
)

lockstep_library(
    name = "tar",
    srcs = [
        "tar.cc",
        "tar_writer.cc",
    ],
    visibility = [
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        "//distributed/base:file_descriptor",
        "//distributed/base:input_error",
        "//third_party/libarchive",
        "//trainers/data:read_at",
    ],
)

lockstep_test(
    name = "tar_test",
    deps = [
        ":tar",
        "//testing/support:errors",
        "//testing/support:files",
        "//third_party/abseil:strings",
        "//trainers/data:keyed_random",
    ],
)

lockstep_library(
    name = "braces",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        "//distributed/base:input_error",
        "//third_party/abseil:strings",
    ],
)

lockstep_test(
    name = "braces_test",
    deps = [
        ":braces",
        "//testing/support:errors",
    ],
)

lockstep_library(
    name = "shard_description",
    visibility = ["//tools:__subpackages__"],
    deps = [
        "//distributed/base:file_text",
        "//distributed/base:input_error",
        "//distributed/base:printable",
        "//models/io:format_version",
        "//models/io:json",
    ],
)

lockstep_test(
    name = "shard_description_test",
    deps = [
        ":shard_description",
        "//testing/support:errors",
        "//testing/support:files",
    ],
)
