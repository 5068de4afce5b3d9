exports_files(["quality_test.py"])

filegroup(
    name = "python",
    srcs = glob(
        ["*.py"],
        exclude = ["*_test.py"],
    ),
    visibility = ["//tools:__pkg__"],
)
