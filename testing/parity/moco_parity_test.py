"""MoCo on two ranks against PyTorch's DDP on two ranks."""

import pytest

from testing.reference.method import Settings
from testing.reference.moco import Moco
from testing.support import parity
from testing.support.fixtures import slow

CASES = {
    "v1": parity.Case(
        "moco",
        "moco_v1",
        lambda: Moco("resnet8_cifar", 64, 0.999, 0.07),
        Settings(lr=0.03, epochs=4, wd=1e-4, schedule=(1,)),
        ["-a", "resnet8_cifar", "--moco-k=64"],
    ),
    "resnet18": parity.Case(
        "moco",
        "moco_v1",
        lambda: Moco("resnet18", 64, 0.999, 0.07),
        Settings(lr=0.03, epochs=4, wd=1e-4, schedule=(1,)),
        ["-a", "resnet18", "--moco-k=64"],
        side=40,
    ),
    "v2": parity.Case(
        "moco",
        "moco_v2",
        lambda: Moco("resnet8_cifar", 64, 0.999, 0.2, mlp=True),
        Settings(lr=0.03, epochs=4, wd=1e-4, cos=True),
        ["-a", "resnet8_cifar", "--moco-k=64", "--mlp", "--moco-t=0.2", "--aug-plus"],
    ),
    "eman": parity.Case(
        "moco",
        "moco_v2",
        lambda: Moco("resnet8_cifar", 64, 0.9, 0.2, mlp=True, eman=True),
        Settings(lr=0.03, epochs=4, wd=1e-4, cos=True, warmup_epoch=1),
        ["-a=MoCoEMAN", "--backbone=resnet8_cifar", "--moco-k=64", "--moco-m=0.9", "--moco-t=0.2"],
    ),
}


@pytest.mark.parametrize("name", ["v1", "v2", "eman", slow("resnet18")])
def test_ten_steps_in_float64(name, photos, tmp_path):
    parity.check_ten_steps_in_float64(CASES[name], photos, tmp_path)


@pytest.mark.parametrize("name", ["resnet18", "v2", "eman"])
def test_one_step_in_float32(name, photos, tmp_path):
    parity.check_one_step_in_float32(CASES[name], photos, tmp_path)


def test_runs_cross_over(photos, tmp_path):
    parity.check_runs_cross_over(CASES["v2"], photos, tmp_path, arch="resnet8_cifar")
