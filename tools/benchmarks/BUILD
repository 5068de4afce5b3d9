load("//testing:python.bzl", "python_program")

python_program(
    name = "faults",
    srcs = ["faults.py"],
    data = ["//testing:faulty_moco"],
    module = "tools.benchmarks.faults",
)
