load("//trainers:trainers.bzl", "TRAINERS")
load(":python.bzl", "python_program", "python_test")

package(default_testonly = True)

exports_files([
    "pytest.sh",
    "python.sh",
])

# The helpers of the Python tests, and the PyTorch references.
filegroup(
    name = "python",
    srcs = glob(
        ["**/*.py"],
        exclude = ["*_test.py"],
    ) + ["//testing/support:python"],
    visibility = ["//:__subpackages__"],
)

# Needs real models: run it through run_hub_tests.sh.
python_test(
    name = "hub_image_models_test",
    data = ["//tools:embed"],
    tags = ["manual"],
)

python_test(
    name = "hub_sentence_models_test",
    data = ["//tools:embed"],
    environment = "sentence_transformers",
    tags = ["manual"],
)

python_test(
    name = "hub_models_test",
    size = "large",
    data = [
        "//testing/probes:text_probe",
        "//trainers:nli",
    ],
    tags = ["manual"],
)

[cc_binary(
    name = trainer.replace("//trainers:", "faulty_"),
    visibility = ["//:__subpackages__"],
    deps = [
        "//testing/support:fault_injector",
        trainer + "_main",
    ],
) for trainer in [
    "//trainers:moco",
    "//trainers:nli",
]]

# The programs on simulated GPUs. SIMULATED_GPUS=N gives their number.
[cc_binary(
    name = "simulated_" + program.split(":")[1],
    visibility = ["//:__subpackages__"],
    deps = [
        program + "_main",
        "//testing/simulated_gpus:planted_faults",
    ],
) for program in TRAINERS + [
    "//tools:embed",
    "//tools:gpu_check",
]]

python_program(
    name = "stored_runs",
    srcs = [],
    data = TRAINERS,
    module = "testing.stored_runs",
)

python_program(
    name = "soak",
    srcs = [],
    data = TRAINERS,
    module = "testing.soak",
)

# Needs iproute2, and leave to create user namespaces.
python_test(
    name = "nodes_test",
    data = [
        "//trainers:moco",
        "//trainers:nli",
    ],
    tags = ["manual"],
)

filegroup(
    name = "stored",
    srcs = glob(["stored/*"]),
    visibility = [
        "//models/io:__pkg__",
        "//testing:__subpackages__",
    ],
)

filegroup(
    name = "cases",
    srcs = glob(["cases/**"]),
    visibility = ["//testing/e2e:__pkg__"],
)
