"""Decoding against Pillow, and listing against torchvision."""

import struct

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps, TiffImagePlugin
from torchvision.datasets import ImageFolder

from testing.support.image_probe import ask, render
from testing.support.pictures import picture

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
    ("WEBP", "RGB", {}),
    ("WEBP", "RGBA", {"lossless": True}),
    ("WEBP", "RGB", {"save_all": True, "append_images": [picture(3, 77, 45)]}),
    *(("BMP", mode, {}) for mode in ("1", "L", "P", "RGB", "RGBA")),
    *(("TIFF", mode, {}) for mode in ("1", "L", "LA", "P", "RGB", "RGBA", "CMYK")),
    *(
        ("TIFF", "RGB", {"compression": name})
        for name in ("tiff_lzw", "tiff_adobe_deflate", "jpeg")
    ),
    ("GIF", "P", {"transparency": 3}),
    ("GIF", "L", {"interlace": False}),
    ("PPM", "L", {}),
    ("PPM", "RGB", {}),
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


@pytest.mark.parametrize("container", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied_as_by_pillow(container, orientation, tmp_path):
    exif, path = Image.Exif(), tmp_path / "image"
    exif[0x112] = orientation
    picture(1, 12, 8).save(path, container, exif=exif)
    assert np.array_equal(render(path), Image.open(path).convert("RGB"))
    assert np.array_equal(render(path, exif_rotate=True), ImageOps.exif_transpose(Image.open(path)))


@pytest.mark.parametrize(
    ("bits", "compression", "height", "table", "pixels"),
    [
        (8, 1, 2, bytes(range(64)), bytes([4, 1, 0, 0, 0, 3, 2, 3, 4, 0, 1, 5, 0, 1])),
        (4, 2, 2, bytes(range(64)), bytes([4, 0x12, 0, 0, 0, 4, 0x34, 0x56, 0, 1])),
        (4, 0, -2, bytes(range(64)), bytes(range(17, 25))),
        (16, 0, 2, b"", bytes(range(100, 116))),
        (16, 3, 2, struct.pack("<3I", 0xF800, 0x7E0, 0x1F), bytes(range(150, 166))),
    ],
)
def test_bitmaps_that_pillow_reads_and_cannot_write(
    bits, compression, height, table, pixels, tmp_path
):
    header = struct.pack("<IiiHHI12xI4x", 40, 4, height, 1, bits, compression, 16 * (bits <= 8))
    (tmp_path / "a.bmp").write_bytes(
        struct.pack("<2s8xI", b"BM", 54 + len(table)) + header + table + pixels
    )
    assert np.array_equal(render(tmp_path / "a.bmp"), Image.open(tmp_path / "a.bmp").convert("RGB"))


@pytest.mark.parametrize("name", ["deep.png", "deep.tif"])
def test_sixteen_bit_grey_keeps_its_high_byte(name, tmp_path):
    levels = np.arange(0, 65536, 257, dtype=np.uint16).reshape(16, 16)
    Image.fromarray(levels).save(tmp_path / name)
    assert np.array_equal(render(tmp_path / name)[..., 1], levels >> 8)


def test_a_planar_tiff_with_alpha_keeps_its_colours(tmp_path):
    planes = np.random.default_rng(0).integers(0, 256, (4, 5, 6), dtype=np.uint8)
    tags = TiffImagePlugin.ImageFileDirectory_v2()
    tags.update({256: 6, 257: 5, 258: (8,) * 4, 262: 2, 277: 4, 278: 5, 284: 2, 338: 2})
    tags.update({273: (0, 30, 60, 90), 279: (30,) * 4})
    with open(tmp_path / "a.tif", "wb") as file:
        tags.save(file)  # It moves the strips' offsets behind itself.
        file.write(planes.tobytes())
    assert np.array_equal(render(tmp_path / "a.tif"), planes[:3].transpose(1, 2, 0))


@pytest.mark.parametrize(
    ("mode", "options"),
    [
        ("RGB", {"subsampling": 0, "quality": 100}),
        ("RGB", {"subsampling": 1, "optimize": True}),
        ("RGB", {"subsampling": 2, "quality": 30}),
        ("RGB", {"restart_marker_blocks": 5}),
        ("L", {}),
        ("CMYK", {}),
    ],
)
def test_a_large_jpeg_is_pillows_whole_damaged_or_cut(mode, options, tmp_path):
    """A file of this size goes through Lockstep's own Huffman decoder."""
    draw, path = np.random.default_rng(0), tmp_path / "a.jpg"
    grain = draw.normal(size=(301, 413, 3)) * np.linspace(0, 90, 413)[:, None]
    pixels = (np.asarray(picture(1, 413, 301)) + grain).clip(0, 255).astype(np.uint8)
    Image.fromarray(pixels).convert(mode).save(path, **options)
    whole = path.read_bytes()
    assert len(whole) > 10_000

    places = draw.integers(1000, len(whole) - 50, 4)
    damaged = [whole[:i] + b"\xff\x00" * count + whole[i + 9 :] for count, i in enumerate(places)]
    for content in [whole, whole[:-99] + whole[-2:], *damaged]:
        path.write_bytes(content)
        assert np.array_equal(render(path), Image.open(path).convert("RGB"))

    path.write_bytes(whole[:-99])
    assert "truncated" in ask(render=path, view=None)["error"]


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


def test_an_animated_gif_gives_its_first_frame(tmp_path):
    picture(1, 30, 20).save(tmp_path / "a.gif", save_all=True, append_images=[picture(2, 30, 20)])
    assert np.array_equal(render(tmp_path / "a.gif"), Image.open(tmp_path / "a.gif").convert("RGB"))


@pytest.mark.parametrize("dtype", ["u2", "i2", ">i2", "i4", "f2", "f4", "f8"])
@pytest.mark.parametrize(
    "layout",
    [
        {"planarconfig": "contig", "rowsperstrip": 7},
        {"planarconfig": "separate", "compression": "zlib"},
        {"planarconfig": "contig", "tile": (16, 16)},
        {"planarconfig": "separate", "tile": (16, 16)},
    ],
)
def test_bands_and_ranges_are_read_as_numpy_would(dtype, layout, tmp_path):
    low = 0 if dtype == "u2" else -500
    values = np.random.default_rng(0).integers(low, 2000, (21, 37, 5)).astype(dtype)
    stored = values.transpose(2, 0, 1) if layout["planarconfig"] == "separate" else values
    tifffile.imwrite(path := tmp_path / "a.tif", stored, photometric="minisblack", **layout)
    expected = np.rint(np.clip(255 * (values.astype(float) + 100) / 1100, 0, 255))
    assert np.array_equal(
        render(path, pixel_range=[-100, 1000], bands=[4, 3, 1]), expected[..., [3, 2, 0]]
    )
    assert "--bands" in ask(render=path, view=None, pixel_range=[0, 1])["error"]
    if dtype != "u2":
        assert "--pixel_range" in ask(render=path, view=None, bands=[1])["error"]


def test_a_deep_png_takes_a_range(tmp_path):
    values = np.arange(4096, dtype=np.uint16).reshape(64, 64)
    Image.fromarray(values).save(tmp_path / "a.png")
    assert np.array_equal(
        render(tmp_path / "a.png", pixel_range=[0, 4095])[..., 1], np.rint(255.0 * values / 4095)
    )
