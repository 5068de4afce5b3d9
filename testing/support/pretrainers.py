"""The checks that adapt, dino, distill and moco_v3 share. Each works in a new folder."""

from pathlib import Path

import torch
from numpy.testing import assert_allclose

from testing.support.image_models import save_model
from testing.support.jobs import on_weights, small
from testing.support.parity import buffers, load
from testing.support.programs import assert_same_losses, losses, metrics, run
from testing.support.simulation import assert_no_read_back, simulate


def scores(folder: Path) -> list[float]:
    return [line["top1"] for line in metrics(folder, "eval") if line["name"] == "val"]


def run_demo(trainer: str, folder: Path) -> list[float]:
    """Returns its scores, of which the first is from before training."""
    run(f"trainers/{trainer}", "--seed=0", "--output_dir", folder)
    return scores(folder)


def gradient_of(folder: Path) -> torch.Tensor:
    """Returns the optimizer's running mean of the gradients, as one vector."""
    return torch.cat([tensor.flatten() for tensor in buffers(load(folder)).values()])


def check_ranks_and_simulated_gpus(trainer: str, photos: Path, folder: Path) -> None:
    def flags(name: str, *more: object) -> list[object]:
        return small(trainer, photos, folder / name, "--max_steps=12", "--eval_freq=0", *more)

    run(f"trainers/{trainer}", *flags("cpu"))
    run(f"trainers/{trainer}", *flags("four", "--world_size=4"))
    exact = simulate(trainer, flags("fp32", "--precision=fp32", "--kernels=own"))
    for actual in (losses(folder / "four"), exact.losses):
        assert_same_losses(actual, losses(folder / "cpu"))
    assert exact.replayed_steps
    assert_no_read_back(exact, 4)

    # The first losses hardly depend on the updates, so bf16 is also judged by its gradients.
    run(f"trainers/{trainer}", *flags("short", "--max_steps=3"))
    half = simulate(trainer, flags("bf16", "--precision=bf16", "--max_steps=3"), gpus=2)
    assert_allclose(half.losses, exact.losses[:3], rtol=2**-6)
    cosine = torch.cosine_similarity(gradient_of(half.folder), gradient_of(folder / "short"), 0)
    assert cosine > 0.9, cosine


def check_a_vit_on_our_gpu_kernels(trainer: str, photos: Path, folder: Path) -> set[str]:
    """Returns the calls of a step."""
    save_model("timm_vit", folder / "vit")

    def flags(name: str, *more: object) -> list[object]:
        brisk = ["--optimizer=adamw", "--lr=0.01", "--warmup_epochs=0", "--drop_path=0"]
        line = small(trainer, photos, folder / name, *brisk, "--max_steps=12", "--precision=fp32")
        return on_weights([*line, *more], folder / "vit")

    run(f"trainers/{trainer}", *flags("cpu"))
    expected = losses(folder / "cpu")
    exact = simulate(trainer, flags("fp32", "--kernels=own"))
    assert_same_losses(exact.losses, expected)
    calls = set(exact.in_step(4, "call"))
    assert {
        "lockstep::add_norm_backward",
        "lockstep::activate_backward",
        "lockstep::adamw",
    } <= calls
    for name, more in {"whole": [], "sharded": ["--shard_optimizer"]}.items():
        line = flags(name, "--kernels=own", "--precision=bf16", "--max_steps=6", *more)
        half = simulate(trainer, line, gpus=2)
        assert_allclose(half.losses, expected[:6], rtol=2**-6)
        assert_no_read_back(half, 4)
    return calls


def check_a_vit_resumes_with_drop_path(trainer: str, photos: Path, folder: Path) -> None:
    save_model("timm_vit", folder / "vit")
    flags = ["--drop_path=0.3", "--quarter_turns", "--world_size=2", "--resume=auto"]
    for name, end in (("whole", 7), ("broken", 1), ("broken", 7)):
        line = small(trainer, photos, folder / name, *flags, f"--max_steps={end}")
        run(f"trainers/{trainer}", *on_weights(line, folder / "vit"))
    whole, broken = (load(folder / name)["state_dict"] for name in ("whole", "broken"))
    torch.testing.assert_close(broken, whole, rtol=0, atol=0)
