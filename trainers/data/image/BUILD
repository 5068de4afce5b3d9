load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "blur",
    deps = [
        ":filter",
        ":image",
    ],
)

lockstep_test(
    name = "blur_test",
    deps = [
        ":blur",
        "//testing:images",
    ],
)

lockstep_library(
    name = "bmp",
    deps = [
        ":image",
        ":integers",
        ":pixel_limit",
        "//distributed/base:input_error",
    ],
)

lockstep_library(
    name = "color",
    deps = [
        ":image",
        "//third_party/highway",
    ],
)

lockstep_test(
    name = "color_test",
    deps = [
        ":color",
        "//testing:images",
        "//testing:instruction_sets",
    ],
)

lockstep_library(
    name = "decode",
    visibility = [
        "//testing:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        ":bmp",
        ":image",
        ":jpeg",
        ":png",
        ":pnm",
        ":tiff",
        ":webp",
        "//distributed/base:file_descriptor",
        "//distributed/base:input_error",
        "//trainers/data:read_at",
    ],
)

lockstep_test(
    name = "decode_test",
    deps = [
        ":decode",
        "//testing:errors",
        "//testing:files",
    ],
)

lockstep_library(
    name = "demo_images",
    visibility = [
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [":image_source"],
)

lockstep_test(
    name = "demo_images_test",
    deps = [
        ":demo_images",
        "//testing:images",
    ],
)

lockstep_library(
    name = "discovery",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":image_folder",
        ":label_list",
        ":listing",
        ":raw_images",
        ":shard_index",
        ":split",
        "//distributed/base:input_error",
        "//third_party/abseil:strings",
    ],
)

lockstep_test(
    name = "discovery_test",
    deps = [
        ":discovery",
        "//testing:errors",
        "//testing:files",
        "//third_party/abseil:strings",
        "//trainers/data:tar",
    ],
)

lockstep_library(
    name = "encode",
    visibility = [
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":image",
        "//third_party/libjpeg_turbo",
        "//third_party/libpng",
    ],
)

lockstep_test(
    name = "encode_test",
    deps = [
        ":decode",
        ":encode",
        "//trainers/data:keyed_random",
    ],
)

lockstep_library(
    name = "filter",
    deps = ["//third_party/highway"],
)

lockstep_test(
    name = "filter_test",
    deps = [
        ":filter",
        ":image",
        "//testing:instruction_sets",
    ],
)

lockstep_library(
    name = "image",
    srcs = [],
    visibility = ["//testing:__subpackages__"],
)

lockstep_library(
    name = "image_data",
    visibility = [
        "//testing:__subpackages__",
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":demo_images",
        ":discovery",
        ":image_files",
        ":image_source",
        ":listing",
        ":raw_images",
        ":shard_images",
        "//third_party/abseil:strings",
        "//trainers/data:fingerprint",
    ],
)

lockstep_test(
    name = "image_data_test",
    deps = [
        ":image_data",
        "//testing:errors",
        "//testing:files",
    ],
)

lockstep_library(
    name = "image_files",
    visibility = [
        "//testing:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        ":decode",
        ":image_source",
        ":listing",
        ":orientation",
        "//distributed/base:input_error",
        "//distributed/base:log",
    ],
)

lockstep_library(
    name = "image_folder",
    visibility = [
        "//testing:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        ":listing",
        "//distributed/base:activity",
        "//distributed/base:file_descriptor",
        "//distributed/base:input_error",
        "//distributed/base:progress_bar",
        "//third_party/abseil:strings",
    ],
)

lockstep_test(
    name = "image_folder_test",
    deps = [
        ":image_folder",
        "//testing:errors",
        "//testing:files",
    ],
)

lockstep_library(
    name = "image_loader",
    visibility = [
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":image_source",
        ":view",
        "//distributed/base:input_error",
        "//trainers/data:sampler",
        "//trainers/data:worker_pool",
    ],
)

lockstep_test(
    name = "image_loader_test",
    deps = [
        ":demo_images",
        ":image_files",
        ":image_loader",
        "//testing:errors",
        "//testing:files",
    ],
)

lockstep_library(
    name = "image_source",
    srcs = [],
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":image",
        "//trainers/data:keyed_random",
    ],
)

lockstep_library(
    name = "image_subset",
    srcs = [],
    visibility = ["//trainers:__subpackages__"],
    deps = [":image_source"],
)

lockstep_library(
    name = "integers",
    srcs = [],
)

lockstep_library(
    name = "jpeg",
    deps = [
        ":image",
        ":pixel_limit",
        "//distributed/base:input_error",
        "//third_party/libjpeg_turbo",
    ],
)

lockstep_library(
    name = "label_list",
    deps = [
        ":image_folder",
        ":listing",
        ":missing_labels",
        ":split",
        "//distributed/base:input_error",
        "//third_party/abseil:strings",
        "//trainers/data:table_reader",
    ],
)

lockstep_test(
    name = "label_list_test",
    deps = [
        ":label_list",
        "//testing:errors",
        "//testing:files",
        "//third_party/abseil:strings",
        "//trainers/data:keyed_random",
    ],
)

lockstep_library(
    name = "layout",
    deps = [
        ":image",
        "//third_party/highway",
    ],
)

lockstep_test(
    name = "layout_test",
    deps = [
        ":layout",
        "//testing:images",
        "//testing:instruction_sets",
    ],
)

lockstep_library(
    name = "listing",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        "//distributed/base:activity",
        "//distributed/base:fields",
        "//distributed/base:input_error",
        "//third_party/abseil:strings",
        "//trainers/data:fingerprint",
    ],
)

lockstep_test(
    name = "listing_test",
    deps = [
        ":listing",
        "//testing:errors",
        "//testing:files",
    ],
)

lockstep_library(
    name = "missing_labels",
    deps = [
        ":listing",
        "//third_party/abseil:strings",
    ],
)

lockstep_test(
    name = "missing_labels_test",
    deps = [":missing_labels"],
)

lockstep_library(
    name = "orientation",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":image",
        ":integers",
    ],
)

lockstep_library(
    name = "pixel_limit",
    srcs = [],
    deps = [
        ":image",
        "//distributed/base:input_error",
    ],
)

lockstep_library(
    name = "png",
    deps = [
        ":image",
        ":pixel_limit",
        "//distributed/base:input_error",
        "//third_party/libpng",
    ],
)

lockstep_library(
    name = "pnm",
    deps = [
        ":image",
        ":integers",
        ":pixel_limit",
        "//distributed/base:input_error",
    ],
)

lockstep_library(
    name = "raw_images",
    deps = [
        ":image_files",
        ":integers",
        ":listing",
        ":pixel_limit",
        "//distributed/base:activity",
        "//distributed/base:file_descriptor",
        "//distributed/base:input_error",
        "//third_party/abseil:strings",
        "//third_party/zlib",
        "//trainers/data:line_reader",
    ],
)

lockstep_test(
    name = "raw_images_test",
    deps = [
        ":image_data",
        ":raw_images",
        "//testing:errors",
        "//testing:files",
    ],
)

lockstep_library(
    name = "recipe",
    visibility = [
        "//testing:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [":resize"],
)

lockstep_library(
    name = "resize",
    deps = [
        ":filter",
        ":image",
        ":layout",
    ],
)

lockstep_test(
    name = "resize_test",
    deps = [
        ":resize",
        "//testing:images",
    ],
)

lockstep_library(
    name = "shard_images",
    deps = [
        ":image_files",
        "//trainers/data:read_at",
    ],
)

lockstep_test(
    name = "shard_images_test",
    deps = [
        ":shard_images",
        ":shard_index",
        "//testing:files",
        "//third_party/abseil:strings",
        "//trainers/data:sampler",
        "//trainers/data:tar",
    ],
)

lockstep_library(
    name = "shard_index",
    visibility = ["//tools:__subpackages__"],
    deps = [
        ":decode",
        ":image_folder",
        ":listing",
        ":missing_labels",
        "//distributed/base:activity",
        "//distributed/base:input_error",
        "//distributed/base:progress_bar",
        "//models/weights:format_version",
        "//models/weights:json",
        "//third_party/abseil:strings",
        "//trainers/data:tar",
    ],
)

lockstep_test(
    name = "shard_index_test",
    deps = [
        ":shard_index",
        "//testing:errors",
        "//testing:files",
        "//third_party/abseil:strings",
        "//trainers/data:tar",
    ],
)

lockstep_library(
    name = "split",
    visibility = ["//tools:__subpackages__"],
    deps = ["//third_party/abseil:strings"],
)

lockstep_test(
    name = "split_test",
    deps = [":split"],
)

lockstep_library(
    name = "tiff",
    deps = [
        ":image",
        ":orientation",
        ":pixel_limit",
        "//distributed/base:input_error",
        "//third_party/libtiff",
    ],
)

lockstep_library(
    name = "view",
    visibility = [
        "//testing:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        ":blur",
        ":color",
        ":image",
        ":layout",
        ":recipe",
        ":resize",
        "//trainers/data:keyed_random",
    ],
)

lockstep_test(
    name = "view_test",
    deps = [
        ":view",
        "//testing:images",
        "//testing:instruction_sets",
    ],
)

lockstep_library(
    name = "fuzz_target",
    testonly = True,
    hdrs = [],
    deps = [
        ":bmp",
        ":label_list",
        ":orientation",
        ":pnm",
        ":raw_images",
        ":shard_images",
        ":shard_index",
        "//distributed/base:file_descriptor",
        "//distributed/base:input_error",
    ],
    alwayslink = True,
)

lockstep_library(
    name = "webp",
    deps = [
        ":image",
        ":pixel_limit",
        "//distributed/base:input_error",
        "//third_party/libwebp",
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
