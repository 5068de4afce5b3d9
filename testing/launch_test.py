"""Each way of starting a job, and of ending one, with the real trainer."""

import os
import signal
import time
from pathlib import Path

import pytest

from testing.parity import load
from testing.programs import DEADLINE_SECONDS, free_port, losses, refusal, run, start

MOCO = "trainers/moco"
SMALL = ["-a=resnet8_cifar", "--image_size=16", "--moco_k=64", "--seed=0", "-p=1", "--threads=1"]
SHORT = [*SMALL, "--global_batch_size=16", "--max_steps=3"]


@pytest.fixture(scope="module")
def expected(photos, tmp_path_factory):
    folder = tmp_path_factory.mktemp("expected")
    run(MOCO, photos, *SHORT, "--world_size=4", "--output_dir", folder)
    return losses(folder)


def finish(jobs):
    outputs = [job.communicate(timeout=DEADLINE_SECONDS) for job in jobs]
    assert [job.returncode for job in jobs] == [0] * len(jobs), outputs
    assert ["Epoch:" in out for out, _ in outputs] == [True] + [False] * (len(jobs) - 1)


@pytest.mark.parametrize("scheme", ["tcp", "file", "env"])
def test_one_command_for_each_rank(scheme, photos, tmp_path, expected):
    port, jobs = free_port(), []
    url = {"tcp": f"tcp://127.0.0.1:{port}", "file": f"file://{tmp_path}/store", "env": "env://"}
    for rank in range(4):
        place = {"MASTER_ADDR": "localhost", "MASTER_PORT": port, "WORLD_SIZE": 4, "RANK": rank}
        env = {name: str(value) for name, value in place.items() if scheme == "env"}
        flags = [] if env else ["--world-size=4", f"--rank={rank}"]
        flags += ["--dist-url", url[scheme], "--output_dir", tmp_path / "run"]
        jobs.append(start(MOCO, photos, *SHORT, *flags, env=env))
    finish(jobs)
    assert losses(tmp_path / "run") == expected


def test_one_command_for_each_node_whose_batch_size_is_its_own(photos, tmp_path, expected):
    flags = [photos, *SMALL, "-b=8", "--max_steps=3", "--multiprocessing-distributed"]
    flags += ["--nproc_per_node=2", "--world-size=2", f"--dist-url=tcp://localhost:{free_port()}"]
    finish([start(MOCO, *flags, f"--rank={node}", "--output_dir", tmp_path) for node in range(2)])
    assert losses(tmp_path) == expected


@pytest.fixture
def running(photos, tmp_path):
    """A two-rank job that has made an update, and its ranks' process ids."""
    flags = [*SMALL, "-b=16", "--epochs=100000", "--world_size=2", "--output_dir", tmp_path]
    job = start(MOCO, photos, *flags)
    assert any(line.startswith("Epoch:") for line in job.stdout)
    stats = {int(path.name): stat(path.name) for path in Path("/proc").glob("[0-9]*")}
    yield job, sorted(pid for pid, fields in stats.items() if fields[1] == str(job.pid))
    job.kill()


def stat(pid):
    """The state and the parent. A process that is gone reads like a zombie."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]
    except OSError:
        return ["Z", ""]


def assert_all_end(ranks):
    assert len(ranks) == 2
    deadline = time.monotonic() + 60
    while any(stat(pid)[0] != "Z" for pid in ranks):
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1])
def test_a_signal_saves_the_last_update(number, running, tmp_path):
    job, ranks = running
    job.stdout.close()  # As when the same Ctrl-C ends a `tee`.
    job.send_signal(number)
    assert job.wait(timeout=DEADLINE_SECONDS) == 128 + number
    assert load(tmp_path)["lockstep"]["step"] == len(losses(tmp_path))
    assert_all_end(ranks)


def test_a_second_job_cannot_write_to_the_folder(running, photos, tmp_path):
    flags = [*SMALL, "-b=16", "--resume=auto", "--output_dir", tmp_path]
    assert "in use by another job" in refusal(MOCO, photos, *flags)


def test_a_dead_rank_is_named_and_ends_the_job(running):
    job, ranks = running
    os.kill(ranks[1], signal.SIGKILL)
    _, errors = job.communicate(timeout=DEADLINE_SECONDS)
    assert job.returncode == 1
    assert errors.startswith("error: rank 1 was killed by signal 9") and errors.count("\n") == 1
    assert_all_end(ranks)


def test_no_rank_outlives_its_launcher(running):
    job, ranks = running
    job.kill()
    assert_all_end(ranks)
