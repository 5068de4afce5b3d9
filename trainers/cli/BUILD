load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "about",
    visibility = [
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":command_line",
        ":commit",
        "//distributed/base:version",
        "//distributed/gpus",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "command_line",
    visibility = [
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":flag_group",
        "//distributed/base:input_error",
        "//third_party/abseil:strings",
    ],
)

lockstep_test(
    name = "command_line_test",
    deps = [
        ":command_line",
        ":flag_group",
        "//testing/support:errors",
        "//third_party/abseil:flags",
    ],
)

# Free of LibTorch, so that a new commit costs only a link.
cc_library(
    name = "commit",
    srcs = ["commit.cc"],
    tags = ["generated"],
)

genrule(
    name = "commit_source",
    outs = ["commit.cc"],
    cmd = """echo "extern const char kLockstepCommit[] = \\"$$(sed -n 's/^STABLE_COMMIT //p' bazel-out/stable-status.txt)\\";" > $@""",
    stamp = 1,
)

lockstep_library(
    name = "model_flags",
    visibility = [
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":flag_group",
        "//models/kernels:kernel_mode",
        "//models/layers:norm",
        "//third_party/libtorch",
        "//trainers/run:run_options",
    ],
)

lockstep_library(
    name = "nli_flags",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":command_line",
        ":flag_group",
        "//models/text:text_config",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/text:nli_options",
    ],
)

lockstep_test(
    name = "nli_flags_test",
    srcs = [
        "answer_flags_test.cc",
        "nli_flags_test.cc",
    ],
    deps = [
        ":answer_flags",
        ":command_line",
        ":nli_flags",
        "//testing/support:errors",
        "//third_party/abseil:flags",
    ],
)

lockstep_library(
    name = "trainer",
    srcs = [
        "run_flags.cc",
        "trainer.cc",
    ],
    hdrs = [
        "run_flags.h",
        "trainer.h",
    ],
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":about",
        ":allocator",
        ":command_line",
        ":flag_group",
        ":model_flags",
        ":quick_exit",
        "//distributed:device",
        "//distributed:launch",
        "//distributed:launch_plan",
        "//distributed/base:input_error",
        "//models/io:json",
        "//third_party/libtorch",
        "//trainers/engine:loop",
        "//trainers/engine:precision",
        "//trainers/engine:task",
        "//trainers/run:run_options",
    ],
)

lockstep_library(
    name = "image_flags",
    srcs = [
        "image_flags.cc",
    ],
    hdrs = [
        "image_flags.h",
    ],
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":command_line",
        ":data_flags",
        ":flag_group",
        ":trainer",
        ":view_flags",
        "//third_party/abseil:flags",
        "//third_party/libtorch",
        "//trainers/data/image:image_loader",
        "//trainers/vision:image_method",
        "//trainers/vision:image_task",
        "//trainers/vision:pretraining",
    ],
)

lockstep_library(
    name = "flag_group",
    srcs = [],
    visibility = [
        "//testing:__subpackages__",
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        "//distributed/base:input_error",
        "//third_party/abseil:flags",
        "//third_party/abseil:strings",
    ],
)

lockstep_library(
    name = "data_flags",
    visibility = ["//tools:__subpackages__"],
    deps = [
        ":command_line",
        ":flag_group",
        "//trainers/data/image/datasets:discovery",
    ],
)

lockstep_library(
    name = "view_flags",
    visibility = ["//tools:__subpackages__"],
    deps = [
        ":command_line",
        ":flag_group",
        "//trainers/data/image/augment:view",
    ],
)

lockstep_library(
    name = "script_flags",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":flag_group",
        ":trainer",
        "//distributed:device",
        "//third_party/abseil:flags",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/vision:image_task",
    ],
)

lockstep_library(
    name = "answer_flags",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":command_line",
        ":flag_group",
        "//trainers/text/predict:predict_options",
    ],
)

lockstep_library(
    name = "quick_exit",
    hdrs = [],
    visibility = ["//tools:__pkg__"],
    alwayslink = True,
)

lockstep_test(
    name = "trainer_test",
    deps = [
        ":trainer",
        "//third_party/abseil:flags",
        "//third_party/libtorch",
    ],
)

# The tests that it leaves out define some of the same flags.

lockstep_library(
    name = "allocator",
    visibility = [
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = ["//third_party/libtorch"],
)

lockstep_test(
    name = "cli_test",
    srcs = glob(
        ["*_test.cc"],
        exclude = [
            "answer_flags_test.cc",
            "command_line_test.cc",
            "nli_flags_test.cc",
            "trainer_test.cc",
        ],
    ),
    deps = [
        ":about",
        ":allocator",
        ":command_line",
        ":data_flags",
        ":image_flags",
        ":model_flags",
        ":quick_exit",
        ":script_flags",
        ":view_flags",
        "//testing/support:errors",
        "//third_party/abseil:flags",
        "//third_party/libtorch",
    ],
)
