load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "bad_images",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        "//distributed:process_group",
        "//distributed/base:fields",
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//distributed/base:printable",
        "//distributed/base:progress_bar",
        "//third_party/libtorch",
        "//trainers/data/image:image_loader",
        "//trainers/data/image:image_memory",
        "//trainers/data/image/codecs:decode",
        "//trainers/data/image/codecs:pixel_options",
        "//trainers/vision/eval:features",
    ],
)

lockstep_library(
    name = "batch_layout",
    deps = [
        "//distributed:topology",
        "//distributed/base:input_error",
    ],
)

lockstep_library(
    name = "image_task",
    srcs = [
        "image_setup.cc",
        "image_task.cc",
        "shared_listing.cc",
        "shared_listing.h",
    ],
    hdrs = [
        "image_setup.h",
        "image_task.h",
    ],
    visibility = [
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":bad_images",
        ":batch_layout",
        ":image_method",
        ":trained_pixels",
        "//distributed:process_group",
        "//distributed/base:activity",
        "//distributed/base:file_text",
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//distributed/meeting:shared_config",
        "//models/io:atomic_file",
        "//models/io:json",
        "//models/kernels:choice",
        "//models/vision:families",
        "//models/vision:vit",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/data/image:image_loader",
        "//trainers/data/image/datasets:demo_images",
        "//trainers/data/image/datasets:discovery",
        "//trainers/data/image/datasets:image_data",
        "//trainers/data/image/datasets:listing",
        "//trainers/data/image/datasets:subsets",
        "//trainers/engine:task",
        "//trainers/engine:workload",
        "//trainers/optim:schedule",
        "//trainers/run:run_options",
        "//trainers/run:run_plan",
        "//trainers/vision/eval:features",
    ],
)

lockstep_library(
    name = "image_method",
    srcs = [
        "image_method.cc",
    ],
    hdrs = [
        "image_method.h",
    ],
    visibility = [
        "//testing:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        "//distributed:collectives",
        "//distributed/base:log",
        "//models/vision:backbone_file",
        "//models/weights:state_dict",
        "//models/weights:unwrap",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/data/image/augment:view",
        "//trainers/engine:objective",
        "//trainers/optim:optimizer",
        "//trainers/optim:schedule",
        "//trainers/run:checkpoint",
    ],
)

lockstep_library(
    name = "trained_pixels",
    visibility = ["//tools:__subpackages__"],
    deps = [
        "//distributed/base:input_error",
        "//models/io:value",
        "//third_party/abseil:strings",
        "//trainers/data/image/codecs:pixel_options",
    ],
)

lockstep_library(
    name = "classifier_setup",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":image_task",
        "//distributed/base:input_error",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/data/tables:index_file",
        "//trainers/vision/eval:class_scores",
    ],
)

lockstep_library(
    name = "pretraining",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":image_task",
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/vision/eval:collapse",
        "//trainers/vision/eval:knn",
    ],
)

lockstep_test(
    name = "vision_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":bad_images",
        ":batch_layout",
        ":classifier_setup",
        ":image_method",
        ":image_task",
        ":pretraining",
        ":trained_pixels",
        "//distributed/base:file_text",
        "//models/io:json",
        "//models/vision:families",
        "//models/weights:state_dict",
        "//testing/support:errors",
        "//testing/support:files",
        "//testing/support:ranks",
        "//testing/support:tensors",
        "//third_party/libtorch",
        "//trainers/optim:sgd",
        "//trainers/vision/methods:simclr_method",
    ],
)
