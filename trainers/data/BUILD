load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "fingerprint",
    srcs = [],
    visibility = ["//trainers:__subpackages__"],
    deps = ["//third_party/abseil:strings"],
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
    name = "worker_pool",
    visibility = [
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        "//distributed/base:activity",
        "//distributed/base:input_error",
    ],
)

lockstep_test(
    name = "worker_pool_test",
    deps = [
        ":worker_pool",
        "//testing/support:errors",
    ],
)
