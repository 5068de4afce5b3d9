load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")
load("//third_party/cuda:rules.bzl", "WITHOUT_CUDA")

# Being test-only, none of this can be linked into a program of a release.
package(
    default_testonly = True,
    default_visibility = ["//:__subpackages__"],
)

lockstep_library(
    name = "census",
    deps = [
        "//distributed/base:activity",
        "//third_party/abseil:strings",
    ],
)

lockstep_library(
    name = "streams",
)

# Link it, and a CPU build has GPUs. docs/gpus.md says what they check.
lockstep_library(
    name = "simulated_gpus",
    srcs = [
        "attention_stand_ins.cc",
        "batch_norm_stand_ins.cc",
        "collectives.cc",
        "collectives.h",
        "devices.cc",
        "generator.cc",
        "generator.h",
        "graphs.cc",
        "lstm_stand_in.cc",
        "map_tensors.h",
        "memory.cc",
        "memory.h",
        "operators.cc",
        "runtime.cc",
        "stand_in.h",
    ],
    hdrs = [
        "devices.h",
        "graphs.h",
    ],
    target_compatible_with = WITHOUT_CUDA,
    deps = [
        ":census",
        ":streams",
        "//distributed/base:environment",
        "//distributed/base:topology",
        "//distributed/gpus",
        "//distributed/gpus:graph_pool",
        "//distributed/meeting:gloo_backend",
        "//models/ops/cuda:emulated",
        "//testing/cuda_emulator",
        "//third_party/gloo",
        "//third_party/libtorch",
    ],
    alwayslink = True,
)

lockstep_library(
    name = "planted_faults",
    hdrs = [],
    deps = [
        ":simulated_gpus",
        "//distributed/base:activity",
        "//third_party/libtorch",
    ],
    alwayslink = True,
)

lockstep_test(
    name = "simulated_gpus_test",
    srcs = glob(["*_test.cc"]),
    env = {
        "SIMULATED_GPUS": "2",
    },
    deps = [
        ":census",
        ":simulated_gpus",
        ":streams",
        "//distributed/base:activity",
        "//distributed/gpus",
        "//testing/support:tensors",
        "//third_party/libtorch",
    ],
)
