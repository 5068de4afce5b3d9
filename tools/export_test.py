import pickle

import numpy as np
import pytest
import safetensors.torch
import torch
import torchvision

from testing.support.programs import refusal, run

EXPORT = "tools/export"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A half-precision MoCo checkpoint, and its backbone."""
    network = torchvision.models.resnet18().half()
    state = {f"module.encoder_q.{name}": value for name, value in network.state_dict().items()}
    path = tmp_path_factory.mktemp("saved") / "checkpoint.pth"
    torch.save({"epoch": 1, "state_dict": state}, path)
    return path, {k: v for k, v in network.float().state_dict().items() if not k.startswith("fc.")}


@pytest.mark.parametrize(
    ("name", "load"),
    [
        ("new/backbone.pth", lambda path: torch.load(path, weights_only=True)),
        ("backbone.safetensors", safetensors.torch.load_file),
    ],
)
def test_writes_torchvisions_tensors(name, load, saved, tmp_path):
    run(EXPORT, saved[0], tmp_path / name)
    torch.testing.assert_close(load(tmp_path / name), saved[1], rtol=0, atol=0)


def test_writes_detectron2s_pickle(saved, tmp_path):
    run(EXPORT, saved[0], tmp_path / "backbone.pkl")
    content = pickle.loads((tmp_path / "backbone.pkl").read_bytes(), encoding="latin1")
    assert content["__author__"] == "MOCO" and content["matching_heuristics"] is True
    assert len(content["model"]) == len(saved[1])
    array = content["model"]["res3.0.shortcut.weight"]
    assert array.flags.writeable and array.dtype == np.float32
    assert np.array_equal(array, saved[1]["layer2.0.downsample.0.weight"])


def test_refuses(saved, tmp_path):
    assert ".safetensors" in refusal(EXPORT, saved[0], tmp_path / "backbone.h5")
    assert "replace the input" in refusal(EXPORT, saved[0], saved[0])
    assert "'out' is missing" in refusal(EXPORT, saved[0])
    torch.save(torchvision.models.resnet18(), tmp_path / "whole.pth")
    assert "state_dict()" in refusal(EXPORT, tmp_path / "whole.pth", tmp_path / "out.pth")
    torch.save(
        {k: v for k, v in saved[1].items() if k != "layer4.1.bn2.bias"}, tmp_path / "gap.pth"
    )
    assert "layer4.1.bn2.bias" in refusal(EXPORT, tmp_path / "gap.pth", tmp_path / "out.pth")
