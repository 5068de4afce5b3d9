load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "finetune_recipe",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        "//models/io:value",
        "//trainers/optim:schedule",
    ],
)

lockstep_library(
    name = "text_recipe",
    visibility = ["//trainers:__subpackages__"],
    deps = ["//trainers/optim:schedule"],
)

lockstep_test(
    name = "recipes_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":finetune_recipe",
        ":text_recipe",
    ],
)
