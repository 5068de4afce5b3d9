"""The one list of trainers. The release, the kit, gpu_check and the tests all take it from here."""

# testing/support/jobs.py runs this file as Python.
TRAINER_NAMES = [
    "adapt",
    "byol",
    "dino",
    "distill",
    "embedder",
    "finetune",
    "lincls",
    "moco",
    "moco_v3",
    "nli",
    "simclr",
]

TRAINERS = ["//trainers:" + name for name in TRAINER_NAMES]
