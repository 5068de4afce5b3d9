load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "collectives",
    srcs = [],
    visibility = ["//visibility:public"],
    deps = [
        "//distributed/base:share",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "ddp",
    visibility = ["//visibility:public"],
    deps = [
        ":process_group",
        "//third_party/libtorch",
    ],
)

lockstep_test(
    name = "ddp_test",
    deps = [
        ":ddp",
        "//testing:ranks",
        "//testing:tensors",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "device",
    visibility = ["//visibility:public"],
    deps = [
        ":launch_plan",
        ":topology",
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//third_party/libtorch",
    ],
)

lockstep_test(
    name = "device_test",
    deps = [
        ":device",
        "//testing:errors",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "endpoint",
    visibility = ["//visibility:public"],
    deps = [
        "//distributed/base:input_error",
        "//third_party/abseil:strings",
    ],
)

lockstep_test(
    name = "endpoint_test",
    deps = [
        ":endpoint",
        "//testing:errors",
    ],
)

lockstep_library(
    name = "gloo_backend",
    deps = [
        ":rendezvous",
        "//third_party/gloo",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "launch",
    visibility = ["//visibility:public"],
    deps = [
        ":device",
        ":launch_plan",
        ":listener",
        ":process_group",
        ":rendezvous",
        ":spawn",
        ":topology",
        "//distributed/base:cores",
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "launch_plan",
    visibility = ["//visibility:public"],
    deps = [
        ":endpoint",
        "//distributed/base:input_error",
    ],
)

lockstep_test(
    name = "launch_plan_test",
    deps = [
        ":launch_plan",
        "//testing:errors",
    ],
)

lockstep_test(
    name = "launch_test",
    deps = [
        ":launch",
        ":spawn",
        "//distributed/base:input_error",
        "//testing:relaunch",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "listener",
    deps = [
        ":endpoint",
        "//distributed/base:file_descriptor",
        "//distributed/base:input_error",
    ],
)

lockstep_test(
    name = "listener_test",
    deps = [
        ":listener",
        "//testing:errors",
    ],
)

lockstep_library(
    name = "process_group",
    visibility = ["//visibility:public"],
    deps = [
        ":collectives",
        ":gloo_backend",
        ":launch_plan",
        ":rendezvous",
        "//distributed/base:input_error",
        "//third_party/libtorch",
    ],
)

lockstep_test(
    name = "process_group_test",
    deps = [
        ":process_group",
        "//testing:ranks",
        "//testing:tensors",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "rendezvous",
    visibility = ["//visibility:public"],
    deps = [
        ":endpoint",
        ":topology",
        "//distributed/base:file_descriptor",
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
    ],
)

lockstep_test(
    name = "rendezvous_test",
    deps = [
        ":listener",
        ":rendezvous",
        "//testing:errors",
        "//testing:files",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "spawn",
    visibility = ["//testing:__subpackages__"],
    deps = [
        ":listener",
        ":stop_signal",
        "//distributed/base:log",
        "//third_party/abseil:strings",
    ],
)

lockstep_test(
    name = "spawn_test",
    deps = [
        ":spawn",
        ":stop_signal",
        "//testing:relaunch",
    ],
)

lockstep_library(
    name = "stop_signal",
    visibility = ["//visibility:public"],
)

lockstep_test(
    name = "stop_signal_test",
    deps = [":stop_signal"],
)

lockstep_library(
    name = "sync_batch_norm",
    visibility = ["//visibility:public"],
    deps = [
        ":collectives",
        "//third_party/libtorch",
    ],
)

lockstep_test(
    name = "sync_batch_norm_test",
    deps = [
        ":sync_batch_norm",
        "//testing:ranks",
        "//testing:tensors",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "topology",
    visibility = ["//visibility:public"],
)

lockstep_test(
    name = "topology_test",
    deps = [":topology"],
)
