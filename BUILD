exports_files(
    [
        ".clang-tidy",
        "CHANGELOG.md",
        "README.md",
    ],
    visibility = ["//visibility:public"],
)
