"""Decoding against Pillow, and listing against torchvision."""

import numpy as np
import pytest
from PIL import Image
from torchvision.datasets import ImageFolder

from testing.fixtures import picture
from testing.image_probe import ask, render

FLAVOURS = [
    ("JPEG", "RGB", {"subsampling": 0}),
    ("JPEG", "RGB", {"subsampling": 1}),
    ("JPEG", "RGB", {"subsampling": 2, "restart_marker_rows": 1}),
    ("JPEG", "RGB", {"progressive": True}),
    ("JPEG", "L", {}),
    ("JPEG", "CMYK", {}),
    ("PNG", "RGB", {}),
    ("PNG", "RGBA", {}),
    ("PNG", "LA", {}),
    ("PNG", "1", {}),
    ("PNG", "P", {"transparency": 3}),
]


@pytest.mark.parametrize(("container", "mode", "options"), FLAVOURS)
def test_pixels_are_pillows_and_a_truncated_file_is_named(container, mode, options, tmp_path):
    image = picture(1, 77, 45).convert(mode)
    if mode in ("CMYK", "RGBA", "LA"):
        image = Image.merge(mode, [*image.split()[:-1], picture(2, 77, 45).convert("L")])
    path = tmp_path / "always.jpg"
    image.save(path, container, **options)
    assert np.array_equal(render(path), Image.open(path).convert("RGB"))

    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    error = ask(render=path, view=None)["error"]
    assert str(path) in error and "truncated" in error


def test_sixteen_bit_grey_keeps_its_high_byte(tmp_path):
    levels = np.arange(0, 65536, 257, dtype=np.uint16).reshape(16, 16)
    Image.fromarray(levels).save(tmp_path / "deep.png")
    assert np.array_equal(render(tmp_path / "deep.png")[..., 1], levels >> 8)


def test_a_jpeg_that_lacks_only_its_end_marker_is_read(tmp_path):
    picture(1, 40, 40).save(tmp_path / "whole.jpg")
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "whole.jpg").read_bytes()[:-2])
    assert np.array_equal(render(tmp_path / "cut.jpg"), render(tmp_path / "whole.jpg"))


def test_images_are_numbered_as_torchvision_does(tmp_path):
    for label in ["b", "B", "a10", "a2", "é", "a b"]:
        for name in ["z.JPEG", "10.png", "9.webp", "x/1.jpg", "x-y/1.jpg", "x/y/1.jpg", "n.txt"]:
            (tmp_path / label / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / label / name).touch()
    (tmp_path / "linked").symlink_to(tmp_path / "b")
    ours = [(str(tmp_path / name), label) for name, label in ask(list=tmp_path)]
    assert ours == ImageFolder(tmp_path).samples
