load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "byte_reader",
    srcs = [],
    visibility = ["//models:__subpackages__"],
    deps = ["//distributed/base:input_error"],
)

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
    visibility = ["//tools:__subpackages__"],
    deps = ["//third_party/abseil:strings"],
)

lockstep_test(
    name = "npy_test",
    deps = [":npy"],
)

lockstep_library(
    name = "pickle_reader",
    deps = [
        ":byte_reader",
        "//distributed/base:input_error",
        "//third_party/abseil:strings",
    ],
)

lockstep_test(
    name = "pickle_reader_test",
    deps = [
        ":pickle_reader",
        "//testing/support:errors",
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

lockstep_test(
    name = "torch_writer_test",
    deps = [
        ":torch_objects",
        ":torch_writer",
        ":weights_file",
        "//distributed/base:file_text",
        "//testing/support:errors",
        "//testing/support:files",
    ],
)

lockstep_library(
    name = "safetensors",
    visibility = [
        "//models:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        ":byte_reader",
        "//distributed/base:input_error",
        "//models/io:atomic_file",
        "//models/io:value",
        "//third_party/nlohmann_json",
    ],
)

lockstep_test(
    name = "safetensors_test",
    deps = [
        ":safetensors",
        "//testing/support:errors",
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

lockstep_test(
    name = "state_dict_test",
    deps = [
        ":state_dict",
        "//testing/support:errors",
        "//testing/support:tensors",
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

lockstep_test(
    name = "torch_objects_test",
    deps = [
        ":torch_objects",
        "//testing/support:errors",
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
        ":byte_reader",
        ":safetensors",
        ":torch_objects",
        "//distributed/base:file_descriptor",
        "//distributed/base:input_error",
        "//models/io:value",
        "//third_party/zlib",
    ],
)

lockstep_test(
    name = "weights_file_test",
    srcs = [
        "fuzz_target_test.cc",
        "weights_file_test.cc",
    ],
    deps = [
        ":fuzz_target",
        ":safetensors",
        ":torch_writer",
        ":weights_file",
        "//distributed/base:file_text",
        "//testing/support:errors",
        "//testing/support:files",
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

lockstep_test(
    name = "unwrap_test",
    deps = [
        ":unwrap",
        "//models/io:json",
        "//testing/support:errors",
    ],
)
