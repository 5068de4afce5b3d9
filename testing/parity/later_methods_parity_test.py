"""DINO, MoCo v3, distillation and adaptation on two ranks against PyTorch's DDP."""

import copy
from dataclasses import replace
from functools import partial

import pytest
import torch

from testing.reference.dino import Dino, Recipe
from testing.reference.distill import Distill
from testing.reference.method import Settings
from testing.reference.moco_v3 import MocoV3
from testing.reference.networks import any_size_vit, resnet
from testing.reference.simclr import Adapt
from testing.support import parity
from testing.support.fixtures import slow
from testing.support.image_models import SIDE, save_model

RESNET = partial(resnet, "resnet8_cifar", None)
ARCH = "--arch=resnet8_cifar"


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    """Each is a function of whether the run is long enough for delays to end."""
    folder = tmp_path_factory.mktemp("weights")
    network = save_model("timm_vit", folder)
    trained = RESNET()
    trained(torch.randn(8, 3, 16, 16))
    torch.save(trained.state_dict(), folder / "resnet.pth")

    def vit():
        return any_size_vit(copy.deepcopy(network))

    def dino(backbone, lr, long, **changes):
        recipe = Recipe(
            32,
            24,
            8,
            teacher_temp=0.07,
            warmup_teacher_temp_epochs=3,
            clip_grad=0.3,
            freeze_last_layer=int(long),
            **changes,
        )
        settings = Settings(lr=lr, epochs=4, wd=0.04, cos=True, warmup_epoch=1)
        return on(
            backbone,
            parity.Case(
                "dino",
                "dino",
                lambda: Dino(backbone, recipe),
                settings,
                [*recipe.flags(), "--drop_path_rate=0"],
            ),
        )

    def moco_v3(backbone, optimizer, lr, wd):
        flags = [
            "--moco-dim=16",
            "--moco-mlp-dim=32",
            "--moco-m-cos",
            "--moco-t=0.2",
            "--stop-grad-conv1",
            "--optimizer",
            optimizer,
        ]
        settings = Settings(lr=lr, epochs=4, wd=wd, cos=True, warmup_epoch=1)
        return on(
            backbone,
            parity.Case(
                "moco_v3",
                "moco_v3",
                lambda: MocoV3(backbone, 16, 32, 0.99, 0.2, optimizer == "adamw"),
                settings,
                flags,
            ),
        )

    def on(backbone, case):
        if backbone is RESNET:
            return replace(case, flags=[*case.flags, ARCH], reference_ranks=1)
        return replace(
            case,
            flags=[*case.flags, "--pretrained", folder, "--bn_groups=2"],
            side=SIDE,
            dump_flags=["--patch_size=8"],
        )

    return {
        "dino_vit": lambda long: dino(vit, 5e-4, long, norm_last_layer=False),
        "dino_resnet_sgd": lambda long: dino(
            RESNET, 0.03, long, optimizer="sgd", use_bn_in_head=True
        ),
        "dino_resnet_lars": lambda long: dino(RESNET, 0.3, long, optimizer="lars"),
        "moco_v3_vit": lambda _: moco_v3(vit, "adamw", 1.5e-4, 0.1),
        "moco_v3_resnet": lambda _: moco_v3(RESNET, "lars", 0.6, 1e-6),
        "distill": lambda _: parity.Case(
            "distill",
            "distill",
            lambda: Distill(RESNET(), vit(), 24),
            Settings(lr=3e-3, epochs=4, wd=0.05, cos=True),
            [ARCH, "--teacher", folder, "--teacher_size=24", "--bn_groups=2"],
        ),
        "adapt": lambda long: parity.Case(
            "adapt",
            "adapt",
            lambda: Adapt("resnet8_cifar", 3 * long),
            Settings(lr=1e-4, epochs=4, wd=0.01, cos=True),
            [
                "--pretrained",
                folder / "resnet.pth",
                f"--head_only_steps={3 * long}",
                "--bn_groups=2",
            ],
        ),
    }


NAMES = [
    "dino_vit",
    "dino_resnet_sgd",
    "dino_resnet_lars",
    "moco_v3_vit",
    "moco_v3_resnet",
    "distill",
    "adapt",
]


@pytest.mark.parametrize("name", NAMES)
def test_ten_steps_in_float64(name, cases, photos, tmp_path):
    parity.check_ten_steps_in_float64(cases[name](True), photos, tmp_path)


@pytest.mark.parametrize("name", NAMES)
def test_one_step_in_float32(name, cases, photos, tmp_path):
    before_norms = (31, 34) if name == "dino_resnet_sgd" else ()  # The head's first two biases.
    parity.check_one_step_in_float32(cases[name](False), photos, tmp_path, zero=before_norms)


@pytest.mark.parametrize("name", ["dino_vit", slow("dino_resnet_lars"), "moco_v3_resnet"])
def test_runs_cross_over(name, cases, photos, tmp_path):
    parity.check_runs_cross_over(cases[name](True), photos, tmp_path)
    ours = parity.load(tmp_path / "continued")
    if name.startswith("dino"):
        theirs = cases[name](True).method().script_keys()
        assert {key: list(ours[key]) for key in theirs} == {
            key: list(theirs[key]) for key in theirs
        }
    else:
        torch.GradScaler("cpu").load_state_dict(ours["scaler"])
