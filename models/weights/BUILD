load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "fuzz_target",
    testonly = True,
    deps = [
        ":weights_file",
        "//distributed/base:input_error",
    ],
    alwayslink = True,
)

lockstep_library(
    name = "npy",
    visibility = [
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = ["//third_party/abseil:strings"],
)

lockstep_library(
    name = "pickle_reader",
    deps = [
        "//distributed/base:input_error",
        "//models/io:byte_reader",
        "//third_party/abseil:strings",
    ],
)

lockstep_library(
    name = "torch_writer",
    visibility = [
        "//models:__subpackages__",
        "//testing:__subpackages__",
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        "//models/io:atomic_file",
        "//models/io:value",
        "//third_party/abseil:strings",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "safetensors",
    visibility = [
        "//models:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//distributed/base:input_error",
        "//models/io:atomic_file",
        "//models/io:byte_reader",
        "//models/io:json",
        "//models/io:value",
    ],
)

lockstep_library(
    name = "state_dict",
    visibility = [
        "//models:__subpackages__",
        "//testing:__subpackages__",
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        "//distributed/base:input_error",
        "//models/io:value",
        "//third_party/libtorch",
    ],
)

lockstep_library(
    name = "torch_objects",
    deps = [
        ":pickle_reader",
        "//distributed/base:input_error",
        "//models/io:value",
        "//third_party/abseil:strings",
    ],
)

lockstep_library(
    name = "weights_file",
    srcs = [
        "weights_file.cc",
        "zip_reader.cc",
        "zip_reader.h",
    ],
    visibility = [
        "//models:__subpackages__",
        "//testing:__subpackages__",
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":safetensors",
        ":torch_objects",
        "//distributed/base:file_descriptor",
        "//distributed/base:input_error",
        "//models/io:byte_reader",
        "//models/io:json",
        "//models/io:value",
        "//third_party/zlib",
    ],
)

# Build with --config=fuzz; see docs/development.md.
cc_binary(
    name = "fuzzer",
    testonly = True,
    linkopts = ["-fsanitize=fuzzer"],
    tags = ["manual"],
    deps = [":fuzz_target"],
)

lockstep_library(
    name = "unwrap",
    visibility = [
        "//models:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        "//distributed/base:input_error",
        "//models/io:format_version",
        "//models/io:value",
        "//third_party/abseil:strings",
    ],
)

lockstep_library(
    name = "output_scale",
    visibility = [
        "//models:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":state_dict",
        "//models/io:value",
        "//third_party/libtorch",
    ],
)

lockstep_test(
    name = "weights_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":fuzz_target",
        ":npy",
        ":output_scale",
        ":pickle_reader",
        ":safetensors",
        ":state_dict",
        ":torch_objects",
        ":torch_writer",
        ":unwrap",
        ":weights_file",
        "//distributed/base:file_text",
        "//models/io:json",
        "//testing/support:errors",
        "//testing/support:files",
        "//testing/support:tensors",
        "//third_party/libtorch",
    ],
)
