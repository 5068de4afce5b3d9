load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "finetune_recipe",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":tuning",
        "//models/io:value",
        "//models/vision:image_size",
        "//third_party/abseil:strings",
        "//trainers/optim:schedule",
    ],
)

lockstep_library(
    name = "text_recipe",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":tuning",
        "//models/io:value",
        "//third_party/abseil:strings",
        "//trainers/optim:schedule",
    ],
)

lockstep_library(
    name = "tuning",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        "//distributed/base:input_error",
        "//distributed/base:printable",
        "//models/io:value",
        "//third_party/abseil:strings",
        "//trainers/run/report:measures",
        "//trainers/targets:label_scheme",
    ],
)

lockstep_test(
    name = "recipes_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":finetune_recipe",
        ":text_recipe",
        ":tuning",
        "//models/io:json",
        "//testing/support:errors",
    ],
)
