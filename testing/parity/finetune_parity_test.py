"""Supervised training on two ranks against PyTorch's DDP, with ResNets and timm's networks."""

from dataclasses import replace

import pytest
import torch

from testing.reference.finetune import Finetune, Supervised
from testing.reference.method import Settings
from testing.reference.networks import resnet
from testing.support import parity
from testing.support.fixtures import slow
from testing.support.image_models import SIDE, save_model

EXAMPLE = parity.Case(
    "finetune",
    "probe",
    lambda: Supervised(resnet("resnet8_cifar", 4)),
    Settings(lr=0.1, epochs=4, wd=1e-4, schedule=(1,)),
    ["-a=resnet8_cifar", "--bn_groups=1"],
    reference_ranks=1,
)


@pytest.fixture(
    params=[
        "example",
        "resnet",
        "timm_vit",
        "timm_dinov2",
        "timm_registers",
        "timm_swiglu",
        slow("timm_convnext"),
        "timm_convnext_v2",
        slow("timm_efficientnet"),
        "timm_tf_mobilenet",
        "timm_dinov3_plus",
    ]
)
def case(request, tmp_path):
    if request.param == "example":
        return EXAMPLE
    weights = tmp_path / "weights"
    settings = Settings(lr=1e-3, epochs=3, wd=0.05, cos=True, warmup_epoch=1)
    flags = ["--pretrained", weights, "--crop_min=0.08", "--resize=crop", "--nofit_head"]
    flags += ["--label_smoothing=0.1"]
    recipe = replace(EXAMPLE, settings=settings, reference_ranks=2, dump_flags=["--drop_last"])
    if request.param == "resnet":
        torch.save(resnet("resnet8_cifar", 4).state_dict(), weights)
        return replace(
            recipe,
            method=lambda: Finetune(resnet("resnet8_cifar", 4)),
            flags=[*flags, "--bn_groups=2"],
        )
    network = save_model(request.param, weights)
    network.reset_classifier(4)
    if request.param in ("timm_registers", "timm_convnext_v2"):
        flags += ["--gradient_checkpointing", "--gradient_accumulation_steps=2"]
    has_batch_norm = hasattr(network, "bn1")
    flags += ["--bn_groups=2"] * has_batch_norm
    return replace(
        recipe,
        method=lambda: Finetune(network, 1 if has_batch_norm else 0.75),
        flags=flags,
        side=SIDE,
    )


def test_ten_steps_in_float64(case, photos, tmp_path):
    parity.check_ten_steps_in_float64(case, photos, tmp_path)


def test_one_step_in_float32(case, photos, tmp_path):
    parity.check_one_step_in_float32(case, photos, tmp_path)


def test_runs_cross_over_with_the_example(photos, tmp_path):
    parity.check_runs_cross_over(
        EXAMPLE, photos, tmp_path, arch="resnet8_cifar", best_acc1=torch.tensor(25.0)
    )
