load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "batch_layout",
    deps = [
        "//distributed/base:input_error",
        "//distributed/base:topology",
    ],
)

lockstep_library(
    name = "image_task",
    srcs = [
        "check_data.cc",
        "image_setup.cc",
        "image_task.cc",
        "shared_listing.cc",
        "shared_listing.h",
    ],
    hdrs = [
        "check_data.h",
        "image_setup.h",
        "image_task.h",
    ],
    visibility = [
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":as_trained",
        ":batch_layout",
        ":image_method",
        "//distributed:launch",
        "//distributed:process_group",
        "//distributed/base:activity",
        "//distributed/base:file_text",
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//distributed/gpus:upload",
        "//distributed/meeting:shared_config",
        "//models/io:atomic_file",
        "//models/ops/trials:choice",
        "//models/vision:families",
        "//models/vision:image_size",
        "//models/vision:vit",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/data:hold_out",
        "//trainers/data/image:data_request",
        "//trainers/data/image:discovery",
        "//trainers/data/image:image_data",
        "//trainers/data/image:image_loader",
        "//trainers/data/image/codecs:stored_pixels",
        "//trainers/data/image/datasets:demo_images",
        "//trainers/data/image/datasets:image_source",
        "//trainers/data/image/datasets:listing",
        "//trainers/data/image/datasets:subsets",
        "//trainers/engine:on_each_node",
        "//trainers/engine:task",
        "//trainers/engine:workload",
        "//trainers/optim:schedule",
        "//trainers/run:checkpoint",
        "//trainers/run:run_folder",
        "//trainers/run:run_options",
        "//trainers/run:run_plan",
        "//trainers/targets:saved_task",
        "//trainers/targets:target",
        "//trainers/vision/eval:bad_images",
        "//trainers/vision/eval:copies",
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
        "//trainers/run/report:measures",
        "//trainers/run/report:outcome",
    ],
)

lockstep_library(
    name = "classifier_setup",
    link = ["//trainers/data/tables:parquet_rows"],
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":image_task",
        "//distributed/base:input_error",
        "//distributed/base:printable",
        "//models/io:format_version",
        "//models/io:value",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/data/image/datasets:subsets",
        "//trainers/data/tables:index_file",
        "//trainers/data/tables:table_reader",
        "//trainers/targets:label_scheme",
        "//trainers/targets:saved_task",
        "//trainers/targets:target",
        "//trainers/vision/eval:features",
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

lockstep_library(
    name = "as_trained",
    visibility = [
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//models/io:value",
        "//models/vision:backbone_file",
        "//third_party/libtorch",
        "//trainers/data/image:data_request",
        "//trainers/data/image/codecs:stored_pixels",
        "//trainers/targets:saved_task",
        "//trainers/targets:target",
    ],
)

lockstep_library(
    name = "scored_images",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":image_task",
        "//distributed/base:input_error",
        "//distributed/gpus:upload",
        "//models/vision:backbone",
        "//third_party/libtorch",
        "//trainers/data/image:image_loader",
        "//trainers/data/image/datasets:image_source",
        "//trainers/heads:linear_fit",
        "//trainers/run/report:html",
        "//trainers/targets:target",
        "//trainers/vision/eval:features",
        "//trainers/vision/eval:thumbnails",
    ],
)

lockstep_library(
    name = "pixel_cache",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":image_task",
        "//models/vision:image_size",
        "//trainers/data/image:cached_images",
        "//trainers/data/image/augment:view",
        "//trainers/vision/eval:features",
    ],
)

lockstep_test(
    name = "vision_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":as_trained",
        ":batch_layout",
        ":classifier_setup",
        ":image_method",
        ":image_task",
        ":pretraining",
        ":scored_images",
        "//models/io:json",
        "//models/vision:families",
        "//models/vision:image_size",
        "//models/weights:state_dict",
        "//testing/support:errors",
        "//testing/support:ranks",
        "//testing/support:tensors",
        "//third_party/libtorch",
        "//trainers/optim:sgd",
        "//trainers/vision/eval:features",
        "//trainers/vision/methods:simclr_method",
    ],
)
