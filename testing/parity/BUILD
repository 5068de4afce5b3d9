load("//testing:python.bzl", "python_test")
load("//trainers:trainers.bzl", "TRAINERS")

package(default_testonly = True)

python_test(
    name = "byol_parity_test",
    data = [
        "//testing/probes:batch_dump",
        "//trainers:byol",
    ],
)

python_test(
    name = "lincls_parity_test",
    data = [
        "//testing/probes:batch_dump",
        "//trainers:lincls",
    ],
)

python_test(
    name = "moco_parity_test",
    data = [
        "//testing/probes:batch_dump",
        "//trainers:moco",
    ],
)

python_test(
    name = "nli_parity_test",
    data = [
        "//testing/probes:text_probe",
        "//trainers:nli",
    ],
)

python_test(
    name = "precision_test",
    data = TRAINERS + ["//testing/probes:batch_dump"],
)

python_test(
    name = "tokenizer_test",
    data = ["//testing/probes:text_probe"],
)

python_test(
    name = "simclr_parity_test",
    data = [
        "//testing/probes:batch_dump",
        "//trainers:simclr",
    ],
)

python_test(
    name = "finetune_parity_test",
    srcs = [
        "finetune_parity_test.py",
        "image_labels_parity_test.py",
    ],
    data = [
        "//testing:simulated_finetune",
        "//testing/probes:batch_dump",
        "//tools:export",
        "//tools:pack",
        "//tools:predict",
        "//trainers:finetune",
    ],
)

python_test(
    name = "image_models_test",
    srcs = [
        "foreign_images_test.py",
        "foreign_texts_test.py",
        "image_models_test.py",
        "int8_images_test.py",
        "later_backbones_test.py",
    ],
    data = [
        "//testing:stored",
        "//tools:embed",
        "//tools:export",
        "//tools:predict",
        "//trainers:finetune",
        "//trainers:lincls",
        "//trainers:nli",
    ],
)

python_test(
    name = "later_methods_parity_test",
    data = [
        "//testing/probes:batch_dump",
        "//trainers:adapt",
        "//trainers:dino",
        "//trainers:distill",
        "//trainers:moco_v3",
    ],
)

python_test(
    name = "text_tasks_parity_test",
    data = [
        "//testing:simulated_nli",
        "//testing/probes:text_probe",
        "//tools:embed",
        "//tools:export",
        "//tools:predict",
        "//trainers:nli",
    ],
)

python_test(
    name = "images_test",
    srcs = [
        "augment_distribution_test.py",
        "augment_test.py",
        "image_files_test.py",
    ],
    data = ["//testing/probes:image_probe"],
)

python_test(
    name = "weights_test",
    srcs = [
        "checkpoint_formats_test.py",
        "resnet_test.py",
    ],
    data = ["//testing/probes:weights_probe"],
)

python_test(
    name = "sentences_parity_test",
    srcs = [
        "sentences_parity_test.py",
        "text_onnx_test.py",
    ],
    data = [
        "//tools:embed",
        "//tools:export",
        "//tools:predict",
        "//trainers:embedder",
    ],
    environment = "sentence_transformers",
)
