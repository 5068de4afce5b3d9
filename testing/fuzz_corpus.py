"""Usage: fuzz_corpus FOLDER. Writes starting corpora for the fuzzers, in weights/ and images/."""

import io
import struct
import sys
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from PIL import Image


def write_weights(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    base = torch.arange(6.0).reshape(2, 3)
    content = {
        "state_dict": torch.nn.Linear(1, 2).half().state_dict(),
        "views": [base.T, base[1], torch.nn.Parameter(base), base.shape],
        "best": [np.float64(1.5), np.int32(2), 2**70, None],
    }
    safetensors.torch.save_file({"a": base, "b": base.long()}, folder / "safetensors")
    # With no checksums, a mutation reaches the pickle inside an archive.
    torch.serialization.set_crc32_options(False)
    for protocol in (2, 4):
        for zipped in (False, True):
            path = folder / f"torch_{protocol}_{zipped}"
            torch.save(
                content, path, pickle_protocol=protocol, _use_new_zipfile_serialization=zipped
            )
    with zipfile.ZipFile(folder / "deflated", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a/data.pkl", b"\x80\x02]N" + b"aN" * 50 + b"a.")


def write_images(folder: Path) -> None:
    """Each file starts with the letter that chooses its reader."""
    seeds = [b"i" + struct.pack(">4I", 0x803, 2, 2, 3) + bytes(12), b"l../exe 1\n", b"la.jpg 1\n"]
    seeds += [b'lTitle\npath;label;split\n../exe;"a ""b""";train\nx.jpg;2;val\n']
    for kind in (tarfile.GNU_FORMAT, tarfile.PAX_FORMAT):
        with tarfile.open(fileobj=(file := io.BytesIO()), mode="w", format=kind) as archive:
            for extension in ("jpg", "cls", "path"):
                member = tarfile.TarInfo(f"{'a/' * 60}1.{extension}")
                member.size = 1
                archive.addfile(member, io.BytesIO(b"1"))
        seeds.append(b"t" + file.getvalue()[:7168])
    exif = Image.Exif()
    exif[0x112] = 6
    for container, mode in (
        ("BMP", "P"),
        ("BMP", "RGB"),
        ("PPM", "L"),
        ("JPEG", "L"),
        ("PNG", "L"),
    ):
        Image.new(mode, (3, 2)).save(file := io.BytesIO(), container, exif=exif)
        seeds.append(b"d" + file.getvalue())
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / str(number)).write_bytes(seed)


if __name__ == "__main__":
    write_weights(Path(sys.argv[1], "weights"))
    write_images(Path(sys.argv[1], "images"))
