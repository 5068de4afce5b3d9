"""The text programs of the CUDA build on dry GPUs, and the faults that they catch."""

import functools
import signal

import pytest

from testing.support.dry_gpus import assert_replays, dry_run
from testing.support.text_fixtures import BASELINES, SIZES, TRUNKS, rows, tiny_gpu_model, write_rows

NLI, FAULTY = "trainers/nli", "testing/dry_cuda/faulty_nli"
BF16 = ["--precision=bf16", "--eval_precision=bf16"]
FP16 = ["--precision=fp16", "--eval_precision=fp16"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return functools.cache(lambda family: tiny_gpu_model(tmp_path_factory.mktemp(family), family))


@pytest.fixture
def flags(model, tmp_path):
    data = write_rows(tmp_path / "rows.jsonl", rows(96))
    return lambda family, *more: [
        *("--model", model(family), f"--train_data=t:{data}", f"--eval_data=e:{data}"),
        *("--global_batch_size=8", "--epochs=1", "--dropout=0.1", "-p1", "--kernels=own"),
        *("--output_dir", tmp_path / "run", *more),
    ]


@pytest.mark.parametrize("family", SIZES)
def test_each_family(family, flags):
    result = dry_run(NLI, *flags(family, *BF16, "--graphs=on"))
    assert_replays(result)
    assert bool(result.count("flash_bwd")) == (family not in ("deberta-v2", "mpnet", "xlnet"))
    assert not result.count("cuDNN's attention")


@pytest.mark.parametrize("family", TRUNKS)
def test_a_gpu_without_flash_attention(family, flags):
    result = dry_run(NLI, *flags(family, *FP16, "--graphs=on"), capability=75)
    assert_replays(result)
    assert not result.count("flash_fwd")


@pytest.mark.parametrize("family", ["bert", "deberta-v2", *BASELINES])
def test_two_ranks_in_float32_with_accumulation(family, flags):
    line = flags(family, "--world_size=2", "--gradient_accumulation_steps=2", "--deterministic")
    result = dry_run(NLI, *line, gpus=2, capability=80)
    assert ("updates are replayed" in result.out) == (family not in BASELINES)
    assert bool(result.count("cudnnRNNBackwardWeights")) == (family == "lstm-resencoder")


@pytest.mark.parametrize(("family", "capability"), [("bert", 80), ("deberta-v2", 90)])
def test_prediction_runs_our_kernels_and_prints_only_answers(family, capability, model, tmp_path):
    data = write_rows(tmp_path / "rows.jsonl", rows(5))
    result = dry_run(
        NLI, "--model", model(family), "--predict", data, BF16[1], capability=capability
    )
    assert [line[0] for line in result.out.splitlines()] == ["{"] * 5
    assert result.count("add_norm_kernels") and not result.count("cuDNN's attention")


@pytest.mark.parametrize("more", [["--graphs=on"], ["--cache_gradients"]])
def test_the_embedder_on_two_ranks_and_a_search_with_its_model(more, tmp_path):
    line = [*BF16, "--world_size=2", "--epochs=1", "--mini_batch_tokens=100", "--kernels=own"]
    result = dry_run("trainers/embedder", *line, *more, "--output_dir", tmp_path / "run", gpus=2)
    assert ("updates are replayed" in result.out) == ("--graphs=on" in more)
    assert result.count("flash_bwd") and "finished at step" in result.out

    data = write_rows(tmp_path / "rows.jsonl", [{"text": row["premise"]} for row in rows(5)])
    assert (
        "searching 5 distinct"
        in dry_run("tools/search", tmp_path / "run", data, data, tmp_path / "a.csv").out
    )


def test_a_run_that_nearly_fills_the_gpu_gives_up_graphs_and_finishes(flags, tmp_path):
    line = flags("bert", "--epochs=3", "--kernels=aten")
    (eager,) = dry_run(NLI, *line, "--graphs=off", "--output_dir", tmp_path / "eager").processes
    result = dry_run(NLI, *line, DRY_GPU_MB=eager.peak_bytes // 10**6 + 5)
    assert "too little free memory for graphs" in result.errors
    assert "finished at step 36" in result.out


def assert_recomputes_with_the_same_attention(program, flags, **variables):
    """Otherwise the second pass draws another dropout mask, and the gradient is wrong."""
    line = flags("deberta-v2", *BF16, "--gradient_checkpointing", "--max_steps=2")
    result = dry_run(program, *line, **variables)
    assert result.count("fmha_cutlassF") == 2 * result.count("fmha_cutlassB") > 0, "it changed"


def test_deberta_recomputes_with_the_same_attention_on_an_h100(flags):
    assert_recomputes_with_the_same_attention(NLI, flags)


def test_a_planted_change_of_attention_fails_that_test(flags):
    with pytest.raises(AssertionError, match="it changed"):
        assert_recomputes_with_the_same_attention(FAULTY, flags, DRY_FAULT="cudnn_attention")


@pytest.mark.parametrize(
    ("fault", "code", "message"),
    [
        ("launch_past_a_limit", 1, "cannot launch with grid 1,1,1, block 2048,1,1"),
        ("host_read", -signal.SIGSEGV, ""),
        ("wait_in_capture", 1, "cudaStreamSynchronize breaks a capture"),
    ],
)
def test_a_planted_fault_ends_the_run(fault, code, message, flags):
    result = dry_run(FAULTY, *flags("bert", "--graphs=on"), code=code, DRY_FAULT=fault)
    assert message in result.errors


def test_libtorch_goes_on_eagerly_after_a_broken_capture(flags):
    """Its generator, allocator and reducer were all in the middle of one."""
    line = flags("bert", *BF16, "--world_size=2")
    result = dry_run(FAULTY, *line, gpus=2, DRY_FAULT="wait_in_capture")
    assert result.errors.count("so the run goes on without graphs") == 1
    assert "finished at step 12" in result.out and not result.count("cudaGraphLaunch")
