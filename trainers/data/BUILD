load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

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
    name = "worker_pool",
    visibility = ["//trainers:__subpackages__"],
)

lockstep_test(
    name = "worker_pool_test",
    deps = [":worker_pool"],
)
