load("//testing:python.bzl", "python_test")
load("//trainers:trainers.bzl", "TRAINERS")

package(default_testonly = True)

python_test(
    name = "byol_test",
    data = ["//trainers:byol"],
)

python_test(
    name = "dashboard_test",
    data = TRAINERS,
)

python_test(
    name = "example_test",
    data = ["//docs/example:train"],
)

python_test(
    name = "fault_test",
    data = [trainer.replace("//trainers:", "//testing:faulty_") for trainer in TRAINERS],
)

python_test(
    name = "hub_test",
    data = ["//trainers:nli"],
)

python_test(
    name = "image_data_test",
    data = TRAINERS,
)

python_test(
    name = "launch_test",
    data = [
        "//testing:faulty_moco",
        "//trainers:moco",
        "@lockstep_mpich//:run",
        "@lockstep_openmpi//:run",
    ],
)

python_test(
    name = "lincls_test",
    data = [
        "//trainers:byol",
        "//trainers:lincls",
        "//trainers:moco",
    ],
)

python_test(
    name = "manual_test",
    data = TRAINERS + [
        "//docs:manual",
        "//tools:embed",
        "//tools:export",
        "//tools:gpu_check",
        "//tools:loader_bench",
        "//tools:pack",
        "//tools:predict",
        "//tools:preview",
    ],
)

python_test(
    name = "moco_test",
    data = ["//trainers:moco"],
)

python_test(
    name = "nli_scripts_test",
    data = [
        "//testing/probes:text_probe",
        "//trainers:nli",
    ],
)

python_test(
    name = "nli_test",
    data = ["//trainers:nli"],
)

python_test(
    name = "original_commands_test",
    data = TRAINERS,
)

python_test(
    name = "resume_test",
    data = TRAINERS,
)

python_test(
    name = "simclr_test",
    data = [
        "//tools:export",
        "//trainers:simclr",
    ],
)

python_test(
    name = "simulated_images_test",
    data = [
        "//testing:simulated_byol",
        "//testing:simulated_embed",
        "//testing:simulated_finetune",
        "//testing:simulated_lincls",
        "//testing:simulated_moco",
        "//testing:simulated_simclr",
        "//tools:embed",
        "//trainers:byol",
        "//trainers:finetune",
        "//trainers:lincls",
        "//trainers:moco",
        "//trainers:simclr",
    ],
)

python_test(
    name = "simulated_graphs_test",
    data = [trainer.replace("//trainers:", "//testing:simulated_") for trainer in TRAINERS],
)

python_test(
    name = "simulated_steps_test",
    data = [trainer.replace("//trainers:", "//testing:simulated_") for trainer in TRAINERS] + ["//docs:manual"],
)

python_test(
    name = "simulated_text_test",
    data = [
        "//testing:simulated_nli",
        "//trainers:nli",
    ],
)

python_test(
    name = "stored_formats_test",
    data = TRAINERS + [
        "//testing:stored",
        "//tools:embed",
        "//tools:export",
    ],
)

python_test(
    name = "limits_test",
    data = [
        "//tools:embed",
        "//tools:pack",
        "//tools:preview",
        "//trainers:lincls",
        "//trainers:moco",
        "//trainers:nli",
    ],
)

python_test(
    name = "lost_work_test",
    data = [
        "//tools:embed",
        "//tools:pack",
        "//trainers:lincls",
        "//trainers:moco",
        "//trainers:nli",
    ],
)

python_test(
    name = "users_files_test",
    data = [
        "//testing:cases",
        "//tools:embed",
        "//tools:pack",
        "//tools:preview",
        "//trainers:lincls",
        "//trainers:moco",
        "//trainers:nli",
    ],
)

python_test(
    name = "finetune_test",
    data = TRAINERS + [
        "//testing:simulated_finetune",
        "//tools:embed",
    ],
)

python_test(
    name = "pretraining_test",
    data = TRAINERS + ["//testing:simulated_" + name for name in [
        "adapt",
        "dino",
        "distill",
        "moco_v3",
    ]] + [
        "//tools:embed",
        "//tools:export",
    ],
)

python_test(
    name = "text_answers_test",
    data = ["//trainers:nli"],
)

python_test(
    name = "shard_optimizer_test",
    data = TRAINERS + [
        "//testing:simulated_byol",
        "//testing:simulated_nli",
    ],
)
