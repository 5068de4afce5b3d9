load("//testing:python.bzl", "python_program", "python_test")
load("//trainers:trainers.bzl", "TRAINERS")

python_program(
    name = "pack",
    srcs = ["pack.py"],
    data = [
        "stages.py",
        "//models/ops/cuda:kernels_test",
        "//tools:bundle",
        "//tools:gpu_check",
        "//tools/benchmarks:python",
    ] + TRAINERS,
    module = "tools.kit.pack",
)

python_test(
    name = "stages_test",
    data = ["stages.py"],
)
