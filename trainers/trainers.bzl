"""The one list of trainers. The release, the kit, gpu_check and the tests all take it from here."""

# testing/support/jobs.py runs this file as Python.
TRAINER_NAMES = [
    "byol",
    "finetune",
    "lincls",
    "moco",
    "nli",
    "simclr",
]

TRAINERS = ["//trainers:" + name for name in TRAINER_NAMES]
