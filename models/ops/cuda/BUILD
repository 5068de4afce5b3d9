load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")
load("//third_party/cuda:rules.bzl", "WITHOUT_CUDA", "cuda_host_library", "cuda_library")

package(default_visibility = [
    "//models:__subpackages__",
    "//trainers/optim:__pkg__",
])

# Each has NAME.cu, and a header NAME.h that declares its launchers.
KERNELS = [
    "activation_kernels",
    "adamw_kernels",
    "add_norm_kernels",
    "batch_norm_kernels",
    "dino_loss_kernels",
    "pixel_kernels",
    "scale_kernels",
]

lockstep_library(
    name = "launch",
    srcs = [],
)

# Not a cc_library's `hdrs`: which headers these include depends on the compiler.
cc_library(
    name = "device",
    textual_hdrs = [
        "batch_norm_blocks.h",
        "device.h",
        "row_blocks.h",
        "tensor_table.h",
    ],
    visibility = ["//testing/cuda_emulator:__pkg__"],
    deps = [":launch"],
)

cc_library(
    name = "launchers",
    hdrs = [name + ".h" for name in KERNELS],
    visibility = ["//:__subpackages__"],
    deps = [
        ":launch",
        "//models/ops/plain:activation_kind",
        "//models/ops/plain:adamw_form",
    ],
)

[cuda_library(
    name = name,
    deps = [
        ":device",
        ":launch",
        ":launchers",
    ],
) for name in KERNELS]

lockstep_library(
    name = "operators",
    deps = [
        ":launchers",
        "//third_party/libtorch",
    ],
    alwayslink = True,
)

lockstep_library(
    name = "bindings",
    srcs = [
        "bindings.cc",
        "transformer_bindings.cc",
    ],
    deps = [
        ":launch",
        ":launchers",
        ":operators",
        "//third_party/libtorch",
    ],
)

cuda_host_library(
    name = "bind_for_cuda",
    hdrs = [],
    link = KERNELS,
    deps = [
        ":bindings",
        "//third_party/libtorch",
    ],
    alwayslink = True,
)

# A build without CUDA declares the operators, and binds no kernel to them.
lockstep_library(
    name = "kernels",
    srcs = [
        "batch_norm.cc",
        "optimizers.cc",
        "transformer.cc",
    ],
    hdrs = [
        "batch_norm.h",
        "optimizers.h",
        "transformer.h",
    ],
    link = select({
        "//third_party/cuda:enabled": [":bind_for_cuda"],
        "//conditions:default": [],
    }),
    deps = [
        ":launch",
        ":launchers",
        ":operators",
        "//distributed:collectives",
        "//distributed:rank_group",
        "//models/ops/plain:activation",
        "//models/ops/plain:activation_kind",
        "//models/ops/plain:adamw_form",
        "//models/ops/plain:batch_norm",
        "//models/ops/plain:branch",
        "//models/ops/plain:dino_loss",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "bind_for_emulator",
    testonly = True,
    hdrs = [],
    target_compatible_with = WITHOUT_CUDA,
    deps = [
        ":bindings",
        "//third_party/libtorch",
    ],
    alwayslink = True,
)

cc_library(
    name = "emulated",
    testonly = True,
    visibility = ["//testing/simulated_gpus:__pkg__"],
    deps = [":bind_for_emulator"] + [name + "_emulated" for name in KERNELS],
)

# It runs the emulated kernels under ASan and UBSan or, in a CUDA build, the real ones on a GPU.
lockstep_test(
    name = "kernels_test",
    size = "medium",
    link = select({
        "//third_party/cuda:enabled": [],
        "//conditions:default": [":bind_for_emulator"] + [name + "_sanitized" for name in KERNELS],
    }),
    visibility = [
        "//testing:__pkg__",
        "//tools:__subpackages__",
    ],
    deps = [
        ":kernels",
        ":launchers",
        "//models/ops:pixels",
        "//models/ops/trials:choice",
        "//models/vision:families",
        "//models/vision:image_size",
        "//testing/support:tensors",
        "//third_party/libtorch",
    ],
)
