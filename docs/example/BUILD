load("@lockstep//third_party:rules.bzl", "lockstep_binary")

exports_files([
    "WORKSPACE",
    "train_main.cc",
])

lockstep_binary(
    name = "train",
    visibility = ["//visibility:public"],
    deps = [
        "@lockstep//distributed",
        "@lockstep//third_party/libtorch",
    ],
)
