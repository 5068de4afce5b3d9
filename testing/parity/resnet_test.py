"""Each architecture's names, shapes and initial values, against torchvision."""

import json
import math

import pytest
import torch

from testing.reference.networks import resnet
from testing.support.fixtures import slow
from testing.support.programs import refusal, run

NAMES = refusal("testing/probes/weights_probe", "resnet", "?").split("one of ")[1].split(", ")
RESNETS = [name for name in NAMES if "resne" in name]


@pytest.mark.parametrize("name", [slow(n) if "101" in n or "152" in n else n for n in RESNETS])
def test_tensors_are_torchvisions(name):
    torch.manual_seed(0)
    theirs = resnet(name, 1000).state_dict()
    ours = json.loads(run("testing/probes/weights_probe", "resnet", name).stdout)
    assert list(ours) == list(theirs)
    for key, (shape, mean, deviation) in ours.items():
        values = theirs[key].float()
        spread = values.std(correction=0).item()
        noise = 7 * spread / math.sqrt(values.numel())
        assert shape == list(values.shape), key
        assert mean == pytest.approx(values.mean().item(), abs=noise), key
        assert deviation == pytest.approx(spread, abs=noise), key
