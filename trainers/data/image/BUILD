load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "image",
    srcs = [],
    visibility = [
        "//testing:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [":image_memory"],
)

lockstep_library(
    name = "image_loader",
    visibility = [
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":image_memory",
        "//distributed/base:input_error",
        "//trainers/data:sampler",
        "//trainers/data:worker_pool",
        "//trainers/data/image/augment:view",
        "//trainers/data/image/datasets:image_source",
    ],
)

lockstep_test(
    name = "image_loader_test",
    deps = [
        ":image_loader",
        "//testing/support:errors",
        "//testing/support:files",
        "//trainers/data/image/datasets:demo_images",
        "//trainers/data/image/datasets:image_files",
    ],
)

lockstep_library(
    name = "fuzz_target",
    testonly = True,
    hdrs = [],
    deps = [
        "//distributed/base:file_descriptor",
        "//distributed/base:input_error",
        "//trainers/data/image/codecs:decode",
        "//trainers/data/image/datasets:label_list",
        "//trainers/data/image/datasets:raw_images",
        "//trainers/data/image/shards:shard_images",
        "//trainers/data/image/shards:shard_index",
    ],
    alwayslink = True,
)

# Build with --config=fuzz; see docs/development.md.
cc_binary(
    name = "fuzzer",
    testonly = True,
    linkopts = ["-fsanitize=fuzzer"],
    tags = ["manual"],
    deps = [":fuzz_target"],
)

lockstep_library(
    name = "image_memory",
    visibility = [
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = ["//distributed/base:cores"],
)

lockstep_test(
    name = "image_memory_test",
    deps = [":image_memory"],
)
