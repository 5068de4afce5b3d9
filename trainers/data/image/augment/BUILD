load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "blur",
    deps = [
        ":filter",
        "//trainers/data/image/bitmap:image",
    ],
)

lockstep_library(
    name = "color",
    deps = [
        "//third_party/highway",
        "//trainers/data/image/bitmap:image",
    ],
)

lockstep_library(
    name = "filter",
    deps = ["//third_party/highway"],
)

lockstep_library(
    name = "resize",
    visibility = ["//trainers/data/image:__pkg__"],
    deps = [
        ":filter",
        "//trainers/data/image/bitmap:image",
        "//trainers/data/image/datasets:layout",
    ],
)

lockstep_library(
    name = "view",
    srcs = [
        "recipe.cc",
        "view.cc",
    ],
    hdrs = [
        "recipe.h",
        "view.h",
    ],
    visibility = ["//:__subpackages__"],
    deps = [
        ":blur",
        ":color",
        ":rand_augment",
        ":resize",
        "//models/vision:image_size",
        "//trainers/data:keyed_random",
        "//trainers/data/image/bitmap:image",
        "//trainers/data/image/datasets:layout",
    ],
)

lockstep_library(
    name = "rand_augment",
    deps = [
        "//third_party/highway",
        "//trainers/data/image/bitmap:image",
    ],
)

lockstep_test(
    name = "augment_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":blur",
        ":color",
        ":filter",
        ":rand_augment",
        ":resize",
        ":view",
        "//models/vision:image_size",
        "//testing/support:images",
        "//testing/support:instruction_sets",
        "//trainers/data/image/bitmap:image",
    ],
)
