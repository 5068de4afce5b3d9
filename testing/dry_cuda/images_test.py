"""The image programs of the CUDA build, on dry GPUs."""

import pytest

from testing.support.dry_gpus import assert_replays, dry_run
from testing.support.image_models import save_model
from testing.support.jobs import TEXT_TRAINERS, TRAINERS, on_weights, small

# With one evaluation after the third, these updates are recorded twice.
STRICT = ["--max_steps=6", "--kernels=own", "--graphs=on"]
BF16 = ["--precision=bf16", "--eval_precision=bf16"]
FP16 = ["--precision=fp16", "--eval_precision=fp16"]


@pytest.fixture(scope="module")
def vit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vit")
    save_model("timm_vit", folder)
    return folder


@pytest.mark.parametrize("trainer", [name for name in TRAINERS if name not in TEXT_TRAINERS])
def test_each_trainer_on_two_ranks(trainer, photos, tmp_path):
    result = dry_run(
        f"trainers/{trainer}", *small(trainer, photos, tmp_path, *STRICT, *BF16), gpus=2
    )
    assert "updates are replayed" in result.out and len(result.processes) == 2
    assert result.count("ncclAllReduce") and result.count("cuDNN's convolution")


@pytest.mark.parametrize(
    ("trainer", "capability", "flags"),
    [
        ("moco", 75, FP16),
        ("moco", 80, ["--kernels=aten", "--deterministic"]),
        ("finetune", 90, [*BF16, "--gradient_accumulation_steps=2"]),
        ("byol", 80, ["--norm=GN", "--recipe=paper"]),
        ("lincls", 90, ["--cache_features", "--epochs=3", "--eval_freq=3", "--max_steps=11"]),
    ],
)
def test_one_rank(trainer, capability, flags, photos, tmp_path):
    line = small(trainer, photos, tmp_path, *STRICT, *flags)
    assert_replays(dry_run(f"trainers/{trainer}", *line, capability=capability))


@pytest.mark.parametrize(
    "flags", [["--kernels=aten", "--shard_optimizer"], ["--gradient_compression=fp16", *FP16]]
)
def test_synchronised_batch_norm_and_lars(flags, photos, tmp_path):
    line = small("byol", photos, tmp_path, *STRICT, "--recipe=paper", *flags)
    result = dry_run("trainers/byol", *line, gpus=2, capability=80)
    assert result.count("ncclAllGather")
    assert bool(result.count("ScaleKernel")) == ("--kernels=aten" not in flags)


@pytest.mark.parametrize(
    ("capability", "flags", "attention"),
    [(75, FP16, "fmha_cutlass"), (80, BF16, "flash_fwd"), (90, BF16, "cuDNN's attention")],
)
def test_a_vit_takes_each_gpus_fastest_attention(
    capability, flags, attention, vit, photos, tmp_path
):
    line = small("dino", photos, tmp_path, *STRICT, *flags, "--image_size=32", "--drop_path=0.1")
    result = dry_run("trainers/dino", *on_weights(line, vit), capability=capability)
    assert_replays(result)
    assert result.count(attention)


@pytest.mark.parametrize(
    ("trainer", "layout"),
    [
        ("finetune", "timm_convnext_v2"),
        ("moco", "timm_efficientnet"),
        ("distill", "timm_tf_mobilenet"),
        ("dino", "timm_dinov3_plus"),
    ],
)
def test_each_later_family(trainer, layout, photos, tmp_path):
    save_model(layout, tmp_path / "model")
    line = small(
        trainer, photos, tmp_path / "run", *STRICT, *BF16, "--image_size=32", "--drop_path=0.1"
    )
    assert_replays(dry_run(f"trainers/{trainer}", *on_weights(line, tmp_path / "model")))


def test_a_probe_is_trained_and_used(vit, photos, tmp_path):
    """Its short last batch makes the ViT cache tensors in memory that a graph overwrites."""
    flags = [*STRICT, *BF16, "--epochs=4", "--eval_freq=4", "--max_steps=15"]
    line = small("lincls", photos, tmp_path / "run", *flags)
    result = dry_run("trainers/lincls", *on_weights(line, vit))
    assert_replays(result)
    # So that graph is recorded again, and three of the updates are eager, not two.
    assert result.count("cudaGraphLaunch") == 15 - 3
    for tool, out in {"embed": "features.npy", "predict": "answers.csv"}.items():
        used = dry_run(f"tools/{tool}", tmp_path / "run", photos / "val", tmp_path / out, BF16[1])
        assert used.count("add_norm_kernels") and (tmp_path / out).exists()


def test_the_other_tools_leave_the_gpu_alone(vit, photos, tmp_path):
    for tool, arguments in {
        "export": [vit, tmp_path / "vit.onnx"],
        "loader_bench": [photos, "--samples=32"],
        "pack": [photos, tmp_path / "shards"],
        "preview": [photos, tmp_path / "views.png"],
    }.items():
        assert not dry_run(f"tools/{tool}", *arguments).processes


def test_moco_v2_with_resnet50_on_two_ranks(photos, tmp_path):
    flags = ["--mlp", "--moco-t=0.2", "--aug-plus", "--cos", "-b=16", "--max_steps=4"]
    result = dry_run(
        "trainers/moco", photos, *flags, "--single_checkpoint", "--output_dir", tmp_path, gpus=2
    )
    assert "'resnet50' for 224 pixels" in result.out and "updates are replayed" in result.out


def test_running_out_of_memory_suggests_the_fix(photos, tmp_path):
    errors = dry_run("trainers/moco", *small("moco", photos, tmp_path), code=1, DRY_GPU_MB=8).errors
    assert "out of memory; lower --batch_size" in errors and "CUDA out of memory" in errors


def test_gpu_check_reaches_nccl_and_believes_no_values(tmp_path):
    result = dry_run("tools/gpu_check", "--only=NCCL on one,lincls in fp32", code=1)
    assert "GPU 0: a dry GPU" in result.out and "losses differ by 1.0e+00" in result.out
    assert result.count("nccl")
