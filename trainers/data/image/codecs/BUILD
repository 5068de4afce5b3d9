load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "decode",
    srcs = [
        "bmp.cc",
        "decode.cc",
        "gif.cc",
        "jpeg.cc",
        "jpeg_huffman.cc",
        "jpeg_huffman.h",
        "orientation.cc",
        "png.cc",
        "pnm.cc",
        "tiff.cc",
        "tiff_bands.cc",
        "tiff_bands.h",
        "webp.cc",
    ],
    hdrs = [
        "decode.h",
        "formats.h",
        "orientation.h",
    ],
    visibility = [
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":integers",
        ":pixel_options",
        "//distributed/base:file_descriptor",
        "//distributed/base:input_error",
        "//third_party/giflib",
        "//third_party/libjpeg_turbo",
        "//third_party/libpng",
        "//third_party/libtiff",
        "//third_party/libwebp",
        "//trainers/data:read_at",
        "//trainers/data/image/bitmap:image",
    ],
)

lockstep_library(
    name = "encode",
    visibility = [
        "//tools:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        "//third_party/libjpeg_turbo",
        "//third_party/libpng",
        "//trainers/data/image/bitmap:image",
    ],
)

lockstep_library(
    name = "integers",
    srcs = [],
    visibility = ["//trainers:__subpackages__"],
)

lockstep_library(
    name = "pixel_options",
    visibility = [
        "//tools:__pkg__",
        "//trainers:__subpackages__",
    ],
    deps = [
        "//distributed/base:input_error",
        "//trainers/data/image/bitmap:image",
    ],
)

lockstep_library(
    name = "stored_pixels",
    visibility = [
        "//tools:__pkg__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":pixel_options",
        "//distributed/base:input_error",
        "//models/io:value",
        "//third_party/abseil:strings",
    ],
)

lockstep_test(
    name = "codecs_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":decode",
        ":encode",
        ":pixel_options",
        "//testing/support:errors",
        "//testing/support:files",
        "//trainers/data:keyed_random",
    ],
)
