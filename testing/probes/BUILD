load("//third_party:rules.bzl", "lockstep_binary")

package(
    default_testonly = True,
    default_visibility = ["//:__subpackages__"],
)

lockstep_binary(
    name = "batch_dump",
    deps = [
        "//models/vision:image_size",
        "//models/weights:state_dict",
        "//models/weights:torch_writer",
        "//third_party/libtorch",
        "//tools/support:tool",
        "//trainers/cli:flag_group",
        "//trainers/data/image:image_data",
        "//trainers/vision/eval:features",
    ],
)

lockstep_binary(
    name = "image_probe",
    deps = [
        "//distributed/base:input_error",
        "//models/io:json",
        "//third_party/abseil:strings",
        "//trainers/data/image/augment:view",
        "//trainers/data/image/datasets:image_files",
        "//trainers/data/image/datasets:image_folder",
    ],
)

lockstep_binary(
    name = "text_probe",
    deps = [
        "//distributed/base:input_error",
        "//models/io:json",
        "//models/text:model_folder",
        "//models/text/tokenizer",
        "//third_party/abseil:strings",
        "//trainers/data/text:mixture",
        "//trainers/data/text:pair_reader",
    ],
)

lockstep_binary(
    name = "weights_probe",
    deps = [
        "//distributed:launch",
        "//models/io:json",
        "//models/vision:families",
        "//models/weights:state_dict",
        "//models/weights:weights_file",
        "//third_party/libtorch",
    ],
)
