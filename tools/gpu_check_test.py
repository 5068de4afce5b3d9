import shutil

from testing.jobs import start_apart
from testing.programs import RUNFILES, refusal, run

CHECK = "tools/gpu_check"


def test_it_refuses_to_run_without_a_gpu():
    assert "nothing was checked" in refusal(CHECK, env={"CUDA_VISIBLE_DEVICES": ""})


def test_a_rehearsal_from_copied_binaries_finds_a_wrong_trainer_and_never_passes(tmp_path):
    for program in (CHECK, "trainers/moco", "trainers/byol", "trainers/nli"):
        shutil.copy(RUNFILES / program, tmp_path)
    wrong = tmp_path / "lincls"
    spoil = 'case "$*" in *bf16*) set -- "$@" --lr=99;; esac'
    wrong.write_text(f'#!/bin/sh\n{spoil}\nexec {RUNFILES}/trainers/lincls "$@"\n')
    wrong.chmod(0o755)
    lines = run(str(tmp_path / "gpu_check"), "--rehearse", code=1).stdout.splitlines()
    assert [line[13:27] for line in lines if line.startswith("FAILED")] == ["lincls in bf16"], lines
    assert sum(line.startswith("ok") for line in lines) == 14
    assert sum(line.startswith("not checked") for line in lines) == 4


def test_under_a_launcher_it_checks_the_collectives(start):
    jobs = start_apart(start, CHECK, ["--rehearse"], 3)
    assert [job.wait() for job in jobs] == [1] * 3
    assert "3 ranks on 1 nodes all-reduce" in jobs[0].out and "no GPU was checked" in jobs[0].errors
