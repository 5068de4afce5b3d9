import os
import shutil

import pytest

from testing.support.fixtures import slow
from testing.support.jobs import TEXT_TRAINERS, TRAINERS, start_apart
from testing.support.programs import RUNFILES, refusal, run

CHECK = "tools/gpu_check"


def copy_simulated(folder, spoil=""):
    """The programs on simulated GPUs, side by side. The shell runs `spoil` before each trainer."""
    shutil.copy(RUNFILES / "testing/simulated_gpu_check", folder / "gpu_check")
    for name in TRAINERS:
        program = RUNFILES / f"testing/simulated_{name}"
        small = "" if name in TEXT_TRAINERS else "--image_size=8"  # The emulator is slow.
        (folder / name).write_text(f'#!/bin/sh\n{spoil}\nexec {program} "$@" {small}\n')
        (folder / name).chmod(0o755)
    return str(folder / "gpu_check")


def named(result, verdict):
    lines = result.stdout.splitlines()
    return [line[13:].split(":")[0] for line in lines if line.startswith(verdict)]


def test_it_refuses_to_run_without_a_gpu():
    assert "nothing was checked" in refusal(CHECK, env={"CUDA_VISIBLE_DEVICES": ""})


@pytest.mark.parametrize(
    ("only", "among_them"),
    [
        ("moco in bf16,moco with graphs", ["moco with graphs, against eager updates"]),
        ("dino in fp32,lincls with,simclr with NCCL", ["simclr with NCCL between GPUs"]),
        ("nli in,NCCL", ["nli in fp16", "NCCL on one GPU"]),
        (
            "embedder in fp32,embedder with",
            ["embedder with graphs", "embedder with cached gradients and dropout"],
        ),
        slow("moco in,moco with", ["moco in fp16", "moco with EMAN"]),
        slow("nli,NCCL", ["nli with graphs and accumulation", "NCCL on one GPU"]),
    ],
)
def test_simulated_gpus_pass_the_checks(only, among_them, tmp_path):
    result = run(
        copy_simulated(tmp_path), f"--only={only}", env=os.environ | {"SIMULATED_GPUS": "2"}
    )
    assert {*among_them} <= {*named(result, "ok")}
    assert all(
        any(name.startswith(word) for name in named(result, "ok")) for word in only.split(",")
    )
    assert named(result, "not checked") == (["NCCL across nodes"] if "nli" in only else [])
    assert ("attention runs FlashAttention" in result.stdout) == ("nli" in only)


def test_it_finds_a_wrong_rate_a_wrong_gradient_and_skipped_updates(tmp_path):
    spoil = """case "$*" in
        *--device=cpu*) ;;
        *bf16*) set -- "$@" --lr=99;;
        *fp16*) set -- "$@" --lr=0;;
        *) set -- "$@" --weight_decay=0.1 --max_steps=3;;
    esac"""
    result = run(copy_simulated(tmp_path, spoil), "--only=lincls in", code=1)
    assert len(named(result, "FAILED")) == 3 and not named(result, "ok"), result.stdout


def test_a_rehearsal_never_passes(tmp_path):
    result = run(CHECK, "--rehearse", "--only=nli with XLNet", code=1)
    assert named(result, "ok") == ["nli with XLNet"] and "no GPU was checked" in result.stderr
    assert "names no check" in refusal(CHECK, "--rehearse", "--only=NCCL")


def test_under_a_launcher_it_checks_the_collectives(start):
    jobs = start_apart(start, "testing/simulated_gpu_check", [], 3, SIMULATED_GPUS=3)
    assert [job.wait() for job in jobs] == [0] * 3
    assert "NCCL on GPUs: 3 ranks on 1 nodes all-reduce" in jobs[0].out
