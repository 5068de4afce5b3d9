load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "blur",
    deps = [
        ":filter",
        "//trainers/data/image",
    ],
)

lockstep_test(
    name = "blur_test",
    deps = [
        ":blur",
        "//testing/support:images",
    ],
)

lockstep_library(
    name = "color",
    deps = [
        "//third_party/highway",
        "//trainers/data/image",
    ],
)

lockstep_test(
    name = "color_test",
    deps = [
        ":color",
        "//testing/support:images",
        "//testing/support:instruction_sets",
    ],
)

lockstep_library(
    name = "filter",
    deps = ["//third_party/highway"],
)

lockstep_test(
    name = "filter_test",
    deps = [
        ":filter",
        "//testing/support:instruction_sets",
        "//trainers/data/image",
    ],
)

lockstep_library(
    name = "resize",
    deps = [
        ":filter",
        "//trainers/data/image",
        "//trainers/data/image/datasets:layout",
    ],
)

lockstep_test(
    name = "resize_test",
    deps = [
        ":resize",
        "//testing/support:images",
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
        "//trainers/data:keyed_random",
        "//trainers/data/image",
        "//trainers/data/image/datasets:layout",
    ],
)

lockstep_test(
    name = "view_test",
    deps = [
        ":view",
        "//testing/support:images",
        "//testing/support:instruction_sets",
    ],
)

lockstep_library(
    name = "rand_augment",
    deps = [
        "//third_party/highway",
        "//trainers/data/image",
    ],
)

lockstep_test(
    name = "rand_augment_test",
    deps = [
        ":rand_augment",
        "//testing/support:instruction_sets",
    ],
)
