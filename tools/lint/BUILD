load("@lockstep_clang_headers//:prefix.bzl", "PREFIX")

cc_library(
    name = "own_code_only",
    srcs = ["own_code_only.cc"],
    copts = [
        "-O0",
        "-idirafter" + PREFIX + "/include",
    ],
    features = ["-layering_check"],
    alwayslink = True,
)

cc_binary(
    name = "own_code_only.so",
    linkshared = True,
    visibility = ["//visibility:public"],
    deps = [":own_code_only"],
)

sh_test(
    name = "own_code_only_test",
    size = "small",
    srcs = ["own_code_only_test.sh"],
    args = ["$(rootpath @lockstep_lint//:run)"],
    data = [
        ":own_code_only.so",
        "//:.clang-tidy",
        "@lockstep_lint//:run",
    ],
)
