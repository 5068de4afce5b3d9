load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "probe_task",
    srcs = [
        "probe_task.cc",
    ],
    hdrs = [
        "probe_task.h",
    ],
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":probe_method",
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//distributed/gpus:upload",
        "//models/layers:norm",
        "//models/vision:families",
        "//models/vision:vit",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/data/image/datasets:image_source",
        "//trainers/engine:task",
        "//trainers/vision:classifier_setup",
        "//trainers/vision:image_task",
        "//trainers/vision:scored_images",
        "//trainers/vision/eval:knn",
    ],
)

lockstep_library(
    name = "byol_method",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        "//distributed/base:log",
        "//models/io:json",
        "//models/ssl:byol",
        "//models/weights:state_dict",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/engine:progress",
        "//trainers/optim:lars",
        "//trainers/vision:image_method",
    ],
)

lockstep_library(
    name = "moco_method",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//models/ssl:moco",
        "//models/weights:state_dict",
        "//third_party/libtorch",
        "//trainers/data:keyed_random",
        "//trainers/optim:sgd",
        "//trainers/vision:image_method",
    ],
)

lockstep_library(
    name = "probe_method",
    deps = [
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//models/ops/plain:at_least_float",
        "//models/vision:linear_probe",
        "//models/weights:state_dict",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/optim:sgd",
        "//trainers/targets:target",
        "//trainers/vision:image_method",
    ],
)

lockstep_library(
    name = "simclr_method",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        "//models/ssl:gather",
        "//models/ssl:l2_normalize",
        "//third_party/libtorch",
        "//trainers/optim:adamw",
        "//trainers/optim:lars",
        "//trainers/vision:image_method",
    ],
)

lockstep_library(
    name = "mixing",
    deps = [
        "//distributed/gpus:upload",
        "//models/vision:image_size",
        "//third_party/libtorch",
        "//trainers/data:keyed_random",
    ],
)

lockstep_library(
    name = "finetune_method",
    deps = [
        ":mixing",
        "//distributed/base:log",
        "//models/ops/plain:at_least_float",
        "//models/weights:state_dict",
        "//third_party/libtorch",
        "//trainers/optim:adamw",
        "//trainers/optim:sgd",
        "//trainers/targets:target",
        "//trainers/vision:image_method",
    ],
)

lockstep_library(
    name = "finetune_task",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":finetune_method",
        ":finetune_passes",
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//distributed/base:printable",
        "//models/io:json",
        "//models/vision:backbone",
        "//models/vision:image_size",
        "//models/vision:preprocessing",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/engine:evaluator",
        "//trainers/recipes:finetune_recipe",
        "//trainers/recipes:tuning",
        "//trainers/targets:target",
        "//trainers/vision:classifier_setup",
        "//trainers/vision:image_task",
        "//trainers/vision:pixel_cache",
        "//trainers/vision/eval:features",
    ],
)

lockstep_library(
    name = "moco_v3_method",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        "//models/ssl:l2_normalize",
        "//models/ssl:momentum",
        "//models/vision:vit",
        "//models/weights:state_dict",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/optim:adamw",
        "//trainers/optim:lars",
        "//trainers/vision:image_method",
    ],
)

lockstep_library(
    name = "dino_method",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//models/ssl:dino",
        "//models/ssl:momentum",
        "//models/vision:vit",
        "//models/weights:state_dict",
        "//models/weights:unwrap",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/optim:adamw",
        "//trainers/optim:lars",
        "//trainers/vision:image_method",
    ],
)

lockstep_library(
    name = "distill_method",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":mixing",
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//models/layers:placement",
        "//models/ssl:l2_normalize",
        "//models/vision:image_size",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
        "//trainers/optim:adamw",
        "//trainers/vision:image_method",
    ],
)

lockstep_library(
    name = "finetune_passes",
    deps = [
        ":finetune_method",
        "//distributed/base:log",
        "//models/io:value",
        "//models/layers:heads",
        "//models/vision:backbone",
        "//models/weights:output_scale",
        "//models/weights:state_dict",
        "//trainers/data/image:image_loader",
        "//trainers/engine:evaluator",
        "//trainers/engine:objective",
        "//trainers/heads:head_start",
        "//trainers/heads:share_model",
        "//trainers/recipes:tuning",
        "//trainers/run:checkpoint",
        "//trainers/targets:saved_task",
        "//trainers/targets:target",
        "//trainers/vision:image_task",
        "//trainers/vision:scored_images",
        "//trainers/vision/eval:features",
    ],
)

lockstep_test(
    name = "methods_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":byol_method",
        ":dino_method",
        ":distill_method",
        ":finetune_method",
        ":finetune_task",
        ":mixing",
        ":moco_method",
        ":moco_v3_method",
        ":probe_method",
        ":probe_task",
        ":simclr_method",
        "//models/ssl:l2_normalize",
        "//models/vision:families",
        "//models/vision:image_size",
        "//models/vision:vit",
        "//models/weights:state_dict",
        "//testing/support:errors",
        "//testing/support:method_run",
        "//testing/support:ranks",
        "//testing/support:tensors",
        "//third_party/libtorch",
    ],
)
