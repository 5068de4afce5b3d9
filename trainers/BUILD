load("//third_party:rules.bzl", "lockstep_binary", "lockstep_library")

lockstep_binary(
    name = "moco",
    visibility = ["//visibility:public"],
    deps = [
        ":moco_task",
        "//third_party/abseil:flags",
        "//third_party/libtorch",
        "//trainers/engine:flag_checks",
        "//trainers/engine:trainer",
        "//trainers/vision:image_flags",
        "//trainers/vision:knn_flags",
    ],
)

lockstep_library(
    name = "moco_task",
    deps = [
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//models/ssl:moco",
        "//third_party/libtorch",
        "//trainers/data:keyed_random",
        "//trainers/engine:trainer",
        "//trainers/optim:sgd",
        "//trainers/vision:accuracy",
        "//trainers/vision:image_options",
        "//trainers/vision:knn",
        "//trainers/vision:pretraining_task",
    ],
)
