import numpy as np
import pytest
import torch
from PIL import Image

from testing.reference.networks import resnet
from testing.reference.transforms import evaluation
from testing.support.fixtures import slow
from testing.support.pictures import picture
from testing.support.programs import refusal, run

EMBED = "tools/embed"
NAMES = ["B.png", "a b.png", "a/2.png", "a/deep/1.png", "c.png"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Its images need no resizing at 64 pixels, so that only the networks are compared."""
    root = tmp_path_factory.mktemp("images")
    for number, name in enumerate(NAMES):
        (root / name).parent.mkdir(exist_ok=True)
        picture(number, 64 + 10 * number, 64).save(root / name)
    return root


@pytest.mark.parametrize(
    "arch",
    [
        "resnet34",
        "resnet50",
        "resnext50_32x4d",
        slow("wide_resnet50_2"),
        slow("resnet50w2x"),
        "resnet18_cifar",
    ],
)
def test_features_are_torchvisions(arch, folder, tmp_path):
    torch.manual_seed(0)
    network = resnet(arch, None).requires_grad_(False)
    images = torch.stack([evaluation(64)(Image.open(folder / name)) for name in NAMES])
    network(images)  # Moves the running statistics.
    torch.save(network.state_dict(), tmp_path / "w.pth")
    run(EMBED, tmp_path / "w.pth", folder, tmp_path / "f.npy", "--image_size=64", "-b=2")

    features, expected = np.load(tmp_path / "f.npy"), network.eval()(images).numpy()
    assert (tmp_path / "f.txt").read_text().splitlines() == NAMES
    assert features.dtype == np.float32 and features.shape == expected.shape
    assert np.abs(features - expected).max() < 1e-4 * np.abs(expected).max()


def test_takes_the_trained_size_and_leaves_nothing_on_failure(folder, tmp_path):
    run("trainers/moco", "--max_steps=0", "--image_size=20", "--output_dir", tmp_path / "run")
    checkpoint = tmp_path / "run/checkpoint.pth.tar"
    assert "at 20 pixels" in run(EMBED, checkpoint, folder, tmp_path / "f").stdout
    assert np.load(tmp_path / "f.npy").shape == (5, 64)

    (tmp_path / "labels.txt").write_text("mine")
    assert "labels.txt exists" in refusal(EMBED, checkpoint, folder, tmp_path / "labels.npy")

    (tmp_path / "broken.jpg").touch()
    assert "broken.jpg" in refusal(EMBED, checkpoint, tmp_path, tmp_path / "out/f.npy")
    assert not list((tmp_path / "out").iterdir())
