load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "image",
    srcs = [],
    visibility = [
        "//testing:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":image_memory",
        "//models/vision:image_size",
    ],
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
    name = "bitmap_test",
    srcs = glob(["*_test.cc"]),
    deps = [":image_memory"],
)
