exports_files(
    [
        ".clang-tidy",
        "README.md",
    ],
    visibility = ["//visibility:public"],
)
