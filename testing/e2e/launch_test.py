"""Each way of starting a job, and of ending one, with the real trainer."""

import shutil
import signal
import socket
import sys
from pathlib import Path

import pytest

from testing import soak
from testing.support import programs
from testing.support.jobs import ENDLESS, Fault, small, start_apart
from testing.support.parity import load
from testing.support.programs import (
    DEADLINE_SECONDS,
    command,
    free_port,
    losses,
    metrics,
    refusal,
    run,
)

MOCO = "trainers/moco"
TORCHRUN = [sys.executable, "-m", "torch.distributed.run", "--no-python", "--local-addr=127.0.0.1"]
STEPS = "--max_steps=5"


@pytest.fixture(scope="module")
def expected(photos, tmp_path_factory):
    folder = tmp_path_factory.mktemp("expected")
    run(MOCO, *small("moco", photos, folder, STEPS, "--world_size=4"))
    return losses(folder)


@pytest.fixture
def flags(photos, tmp_path):
    return small("moco", photos, tmp_path / "run", STEPS)


def finish(jobs):
    assert [job.wait() for job in jobs] == [0] * len(jobs), [job.errors for job in jobs]
    assert ["Epoch:" in job.out for job in jobs] == [True] + [False] * (len(jobs) - 1)


@pytest.mark.parametrize("url", ["tcp://127.0.0.1:{port}", "file://{folder}/store"])
def test_one_command_for_each_rank(url, start, flags, tmp_path, expected):
    flags += ["--world-size=4", "--dist-url", url.format(port=free_port(), folder=tmp_path)]
    finish([start(command(MOCO, *flags, f"--rank={rank}")) for rank in range(4)])
    assert losses(tmp_path / "run") == expected


@pytest.mark.parametrize("url", [[], ["--dist-url=env://"]])
def test_kubeflows_variables(url, start, flags, tmp_path, expected):
    finish(start_apart(start, MOCO, flags + url, 4))
    assert losses(tmp_path / "run") == expected


def test_one_command_for_each_node_whose_batch_size_is_its_own(start, flags, tmp_path, expected):
    flags.remove("--global_batch_size=24")
    flags += ["-b=12", "--multiprocessing-distributed", "--nproc_per_node=2", "--world-size=2"]
    flags += [f"--dist-url=tcp://localhost:{free_port()}"]
    finish([start(command(MOCO, *flags, f"--rank={node}")) for node in range(2)])
    assert losses(tmp_path / "run") == expected


def test_a_store_file_that_a_killed_job_left(start, flags, tmp_path, expected):
    flags += ["--world-size=2", f"--dist-url=file://{tmp_path}/store", "--resume=auto"]
    flags += ["--bn_groups=4"]  # The four ranks that gave `expected` had as many.
    jobs = [start(command(MOCO, *flags, "--max_steps=9999", f"--rank={r}")) for r in range(2)]
    jobs[0].await_updates()
    for job in jobs:
        job.kill()
    end = soak.saved_step(tmp_path / "run") + 3
    finish([start(command(MOCO, *flags, f"--max_steps={end}", f"--rank={r}")) for r in range(2)])
    assert [line["step"] for line in metrics(tmp_path / "run", "train")] == [*range(1, end + 1)]
    assert losses(tmp_path / "run")[:3] == pytest.approx(expected[:3], rel=1e-4)


def test_torchrun_restarts_the_job_on_its_old_store(start, flags, tmp_path, expected):
    fault = Fault("throw", 2, "backward", tmp_path / "mark", step=4)
    launcher = [*TORCHRUN, "--nproc-per-node=4", "--max-restarts=1", f"--master-port={free_port()}"]
    job = start(
        [*launcher, *command("testing/faulty_moco", *flags, "--resume=auto")], **fault.variables()
    )
    finish([job])
    assert "as given by torchrun" in job.out and "rank 2: an injected fault" in job.errors
    assert metrics(tmp_path / "run", "resume") == [{"kind": "resume", "step": 3}]
    assert losses(tmp_path / "run") == expected


def test_torchruns_summary_has_the_cause(start, tmp_path):
    launcher = [*TORCHRUN, "--standalone", "--nproc-per-node=2"]
    job = start([*launcher, *command(MOCO, tmp_path / "gone")])
    assert job.wait() == 1
    assert "gone cannot be opened" in job.errors.partition("Root Cause")[2], job.errors


@pytest.mark.parametrize(
    "launcher",
    [
        "openmpi/run mpirun --allow-run-as-root --oversubscribe ",
        "mpich/run mpiexec -iface lo",
    ],
)
def test_mpirun(launcher, start, flags, tmp_path, expected):
    words = f"../lockstep_{launcher} -n 4".split()
    job = start(
        [*words, *command(MOCO, *flags)], MASTER_PORT=free_port(), HOME=tmp_path, TMPDIR="/tmp"
    )
    finish([job])
    assert "as given by mpirun" in job.out
    assert losses(tmp_path / "run") == expected


def test_sixteen_ranks(start, photos, tmp_path):
    flags = small(
        "moco", photos, tmp_path, "--world_size=16", "--global_batch_size=32", "--epochs=1"
    )
    job = start(command(MOCO, *flags))
    finish([job])
    assert job.errors == "" and metrics(tmp_path, "eval")[0]["count"] == 23


def test_ranks_name_the_flag_that_differs(start, flags):
    flags += ["--world-size=2", f"--dist-url=tcp://localhost:{free_port()}"]
    jobs = [start(command(MOCO, *flags, f"--rank={r}", f"--lr={r + 1}")) for r in range(2)]
    assert [job.wait() for job in jobs] == [2, 2]
    assert all("--lr is 2 on rank 1 but 1 on rank 0" in job.errors for job in jobs)


def test_ranks_name_the_data_that_differs(start, flags, photos, tmp_path):
    shutil.copytree(photos, tmp_path / "copy", ignore=shutil.ignore_patterns("val"))
    flags = [*flags[1:], "--world-size=2", f"--dist-url=tcp://localhost:{free_port()}"]
    jobs = [
        start(command(MOCO, data, *flags, f"--rank={r}"))
        for r, data in enumerate([photos, tmp_path / "copy"])
    ]
    assert [job.wait() for job in jobs] == [2, 2]
    assert all(
        "the data's val/" in job.errors and "missing on rank 1" in job.errors for job in jobs
    )


def test_a_busy_port_is_named(flags):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"tcp://127.0.0.1:{server.getsockname()[1]}"
        assert f"cannot listen at {url}" in refusal(
            MOCO, *flags, "--world_size=2", "--rank=0", "--dist_url", url
        )


@pytest.fixture
def running(start, photos, tmp_path):
    """A two-rank job that has made an update."""
    job = start(command(MOCO, *small("moco", photos, tmp_path, *ENDLESS, "--world_size=2")))
    job.await_updates()
    return job


def test_a_job_on_one_machine_listens_on_loopback_only(running):
    sockets = {
        str(fd.readlink())
        for pid in running.processes()
        for fd in Path(f"/proc/{pid}/fd").iterdir()
        if fd.is_socket()
    }
    rows = [
        line.split()
        for name in ("tcp", "tcp6")
        for line in Path("/proc/net", name).read_text().splitlines()
    ]
    listening = [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets]
    assert len(listening) >= 3 and all(address.startswith("0100007F:") for address in listening)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1])
def test_a_signal_saves_the_last_update(number, photos, tmp_path):
    job = programs.start(MOCO, *small("moco", photos, tmp_path, *ENDLESS, "--world_size=2"))
    assert any(line.startswith("Epoch:") for line in job.stdout)
    job.stdout.close()  # As when the same Ctrl-C ends a `tee`.
    job.send_signal(number)
    assert job.wait(timeout=DEADLINE_SECONDS) == 128 + number
    assert load(tmp_path)["lockstep"]["step"] == len(losses(tmp_path))


def test_a_second_job_cannot_write_to_the_folder(running, photos, tmp_path):
    assert "in use by another job" in refusal(
        MOCO, *small("moco", photos, tmp_path, "--resume=auto")
    )


@pytest.mark.parametrize("torchrun", [False, True])
def test_no_rank_outlives_its_launcher(torchrun, start, flags):
    arguments = command(MOCO, *flags, "--max_steps=999999", *ENDLESS, "--world_size=2")
    job = start(
        [*TORCHRUN, "--standalone", "--nproc-per-node=2", *arguments] if torchrun else arguments
    )
    job.await_updates()
    assert len(job.ranks()) == 2
    job.process.kill()
    assert job.wait() == -signal.SIGKILL
