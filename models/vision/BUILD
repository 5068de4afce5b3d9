load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "backbone_file",
    visibility = [
        "//models:__subpackages__",
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":backbone",
        ":families",
        ":image_size",
        ":model_source",
        ":stated_architecture",
        ":vit",
        "//distributed/base:input_error",
        "//distributed/base:log",
        "//models/io:format_version",
        "//models/io:json",
        "//models/io:value",
        "//models/repository:lora",
        "//models/weights:output_scale",
        "//models/weights:state_dict",
        "//models/weights:unwrap",
        "//models/weights:weights_file",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "linear_probe",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":backbone",
        "//models/layers:heads",
        "//models/weights:state_dict",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "resnet",
    visibility = [
        "//models:__subpackages__",
        "//testing:__subpackages__",
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":backbone",
        ":config_checks",
        "//distributed/base:input_error",
        "//models/layers:conv_unit",
        "//models/layers:dense",
        "//models/ops:kernels",
        "//models/ops:pooling",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "backbone",
    srcs = [],
    visibility = [
        "//models:__subpackages__",
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":image_size",
        ":preprocessing",
        "//models/io:value",
        "//models/layers:dense",
        "//models/layers:heads",
        "//models/layers:norm",
        "//models/ops/trials:choice",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "families",
    srcs = [
        "convnext.cc",
        "dinov3_family.cc",
        "efficientnet.cc",
        "families.cc",
        "resnet_family.cc",
        "vit_family.cc",
    ],
    hdrs = [
        "convnext.h",
        "efficientnet.h",
        "families.h",
    ],
    visibility = [
        "//models:__subpackages__",
        "//testing:__subpackages__",
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":backbone",
        ":config_checks",
        ":image_size",
        ":resnet",
        ":resnet_names",
        ":vit",
        ":vit_names",
        "//distributed/base:input_error",
        "//models/io:format_version",
        "//models/io:json",
        "//models/io:value",
        "//models/layers:conv_unit",
        "//models/layers:dense",
        "//models/layers:patches",
        "//models/layers:recompute",
        "//models/layers:residual",
        "//models/ops:add_norm",
        "//models/ops:convolution",
        "//models/ops:linear",
        "//models/ops:pooling",
        "//models/ops/plain:at_least_float",
        "//models/ops/plain:pixel_rows",
        "//models/weights:state_dict",
        "//models/weights:unwrap",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "resnet_names",
    visibility = ["//models:__subpackages__"],
    deps = [
        "//models/io:value",
        "//models/weights:unwrap",
        "//third_party/abseil:strings",
    ],
)

lockstep_library(
    name = "preprocessing",
    visibility = [
        "//trainers/inference:__pkg__",
        "//trainers/vision/methods:__pkg__",
    ],
    deps = [
        ":image_size",
        "//distributed/base:input_error",
        "//models/io:json",
        "//models/io:value",
        "//models/ops:pixels",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "config_checks",
    deps = [
        ":image_size",
        "//distributed/base:input_error",
        "//models/io:json",
        "//models/io:value",
    ],
)

lockstep_library(
    name = "vit",
    visibility = [
        "//models:__subpackages__",
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":backbone",
        ":config_checks",
        ":image_size",
        "//distributed/base:input_error",
        "//distributed/gpus:upload",
        "//models/layers:patches",
        "//models/layers:recompute",
        "//models/layers:transformer_block",
        "//models/ops:linear",
        "//models/ops/plain:made_once",
        "//models/ops/trials:choice",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "vit_names",
    visibility = ["//models:__subpackages__"],
    deps = [
        "//distributed/base:input_error",
        "//models/io:value",
        "//models/weights:state_dict",
        "//models/weights:unwrap",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "model_source",
    deps = [
        ":backbone",
        ":families",
        "//distributed/base:input_error",
        "//models/io:format_version",
        "//models/io:hub",
        "//models/io:json",
        "//models/repository",
        "//models/repository:known_keys",
        "//models/repository:lora",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "stated_architecture",
    deps = [
        ":backbone",
        ":families",
        ":image_size",
        ":preprocessing",
        "//distributed/base:input_error",
        "//distributed/base:printable",
        "//models/io:format_version",
        "//models/io:value",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "image_size",
    visibility = [
        "//models:__subpackages__",
        "//testing:__subpackages__",
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        "//distributed/base:input_error",
        "//distributed/base:printable",
        "//models/io:json",
        "//models/io:value",
        "//third_party/abseil:strings",
    ],
)

lockstep_test(
    name = "vision_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":backbone_file",
        ":config_checks",
        ":families",
        ":linear_probe",
        ":model_source",
        ":preprocessing",
        ":resnet",
        ":resnet_names",
        ":vit",
        ":vit_names",
        "//models/io:json",
        "//models/weights:state_dict",
        "//models/weights:torch_writer",
        "//testing/support:errors",
        "//testing/support:files",
        "//testing/support:tensors",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
    ],
)
