load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

package(default_testonly = True)

lockstep_library(
    name = "cuda_emulator",
    visibility = [
        "//models/ops:__subpackages__",
        "//testing:__subpackages__",
    ],
    deps = [":fiber"],
)

lockstep_test(
    name = "cuda_emulator_test",
    sanitized = True,
    deps = [
        ":cuda_emulator",
        "//models/ops/cuda:device",
    ],
)

lockstep_library(name = "fiber")

lockstep_test(
    name = "fiber_test",
    deps = [":fiber"],
)
