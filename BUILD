exports_files(
    [".clang-tidy"],
    visibility = ["//visibility:public"],
)
