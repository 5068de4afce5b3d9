load("//third_party:rules.bzl", "lockstep_library", "lockstep_test")
load("//third_party/libprotobuf:copts.bzl", "PROTOBUF_COPTS")

lockstep_library(
    name = "sentence_piece",
    copts = PROTOBUF_COPTS,
    visibility = ["//models:__subpackages__"],
    deps = [
        ":tokenizer",
        "//distributed/base:input_error",
        "//models/io:value",
        "//third_party/abseil:strings",
        "//third_party/libprotobuf",
    ],
)

lockstep_library(
    name = "tokenizer",
    srcs = [
        "added_tokens.cc",
        "added_tokens.h",
        "character_map.cc",
        "character_map.h",
        "normalizer.cc",
        "normalizer.h",
        "pair_template.cc",
        "pattern.cc",
        "pattern.h",
        "pre_tokenizer.cc",
        "pre_tokenizer.h",
        "subwords.cc",
        "subwords.h",
        "tokenizer.cc",
        "tokenizer_settings.cc",
        "vocabulary_files.cc",
    ],
    hdrs = [
        "pair_template.h",
        "tokenizer.h",
        "tokenizer_settings.h",
        "vocabulary_files.h",
    ],
    visibility = [
        "//models:__subpackages__",
        "//testing:__subpackages__",
        "//trainers:__subpackages__",
    ],
    deps = [
        ":unicode",
        ":unigram",
        "//distributed/base:input_error",
        "//models/io:json",
        "//models/io:value",
        "//third_party/abseil:strings",
        "//third_party/pcre2",
    ],
)

lockstep_library(
    name = "unicode",
    visibility = ["//trainers:__subpackages__"],
    deps = [
        ":unicode_differences",
        "//third_party/utf8proc",
    ],
)

lockstep_library(
    name = "unicode_differences",
    srcs = [],
)

lockstep_library(
    name = "unigram",
    deps = [
        ":unicode",
        "//distributed/base:input_error",
        "//models/io:value",
    ],
)

lockstep_test(
    name = "tokenizer_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":sentence_piece",
        ":tokenizer",
        ":unicode",
        ":unigram",
        "//models/io:json",
        "//testing/support:errors",
    ],
)
