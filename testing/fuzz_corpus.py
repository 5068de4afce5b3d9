"""Usage: fuzz_corpus FOLDER. Writes a starting corpus for //models/weights:fuzzer."""

import sys
import zipfile
from pathlib import Path

import numpy as np
import safetensors.torch
import torch


def main(folder: Path) -> None:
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


if __name__ == "__main__":
    main(Path(sys.argv[1]))
