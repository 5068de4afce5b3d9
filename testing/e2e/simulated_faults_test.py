"""The simulated GPUs catch each planted fault, and a run on them says what it uses."""

import os
import re

import pytest

from testing.support.jobs import small
from testing.support.programs import metrics
from testing.support.simulation import assert_no_read_back, simulate


@pytest.fixture
def moco(photos, tmp_path):
    return small("moco", photos, tmp_path / "run", "--max_steps=3", "--eval_freq=0")


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("wrong_gpu", "rank 1: .*same device, but in aten::add_, other is on cuda:0"),
        ("missing_wait", "aten::neg_ writes a tensor on stream .* which no event orders"),
        ("bad_kernel", "illegal memory access.*\n.*run again with --kernels=aten"),
        ("nccl_thread", "error: rank .*NCCL error: remote process exited"),
    ],
)
def test_a_planted_fault_ends_the_run(fault, message, moco):
    assert re.search(message, simulate("moco", moco, 2, code=1, SIMULATED_FAULT=fault).errors)


def test_a_planted_stray_context_fails_a_test(moco):
    with pytest.raises(AssertionError, match="stray CUDA context was created on GPU 0"):
        simulate("moco", moco, 2, SIMULATED_FAULT="stray_context")


def test_a_planted_read_back_fails_a_test(moco):
    simulation = simulate("moco", [*moco, "--graphs=off"], SIMULATED_FAULT="read_back")
    with pytest.raises(AssertionError, match="_local_scalar_dense"):
        assert_no_read_back(simulation, 1)


def test_the_log_names_the_kernels_and_the_metrics_are_the_gpus(moco):
    simulation = simulate("moco", [*moco, "--image_size=32", "--graphs=off"])
    assert "on one GPU without NCCL" in simulation.out
    assert re.search(r"batch norm runs Lockstep's kernel \(a pass takes", simulation.out)
    first, second, _ = metrics(simulation.folder, "train")
    assert first["peak_memory_mb"] > second["peak_memory_mb"] > 0


def test_a_rank_that_is_pinned_to_one_core_is_warned(moco):
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        errors = simulate("moco", moco).errors
    finally:
        os.sched_setaffinity(0, cores)
    assert ("this rank is confined to 1 of" in errors) == (os.cpu_count() > 1)
