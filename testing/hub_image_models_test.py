"""Real image models against timm and transformers. It reads them from the Hugging Face cache,
which testing/run_hub_tests.sh fills first."""

import os

import numpy as np
import pytest
import timm
import torch
import transformers
from PIL import Image

from testing.support.pictures import picture
from testing.support.programs import run


@pytest.mark.parametrize("name", os.environ["HUB_IMAGE_MODELS"].split())
@torch.no_grad()
def test_features(name, tmp_path):
    """The picture needs no resizing, so both sides get the same pixels."""
    path = tmp_path / "images/picture.png"
    path.parent.mkdir()
    if name.startswith("timm/"):
        model = timm.create_model(f"hf-hub:{name}", pretrained=True, num_classes=0).eval()
        settings = timm.data.resolve_model_data_config(model)
        side = int(settings["input_size"][1] / settings["crop_pct"])
        picture(0, side, side).save(path)
        expected = model(timm.data.create_transform(**settings)(Image.open(path))[None])
    else:
        processor = transformers.AutoImageProcessor.from_pretrained(name)
        side = processor.size.get("height") or 256
        picture(0, side, side).save(path)
        output = transformers.AutoModel.from_pretrained(name)(
            **processor(Image.open(path), return_tensors="pt")
        )
        states = output.last_hidden_state
        expected = states[:, 0] if states.dim() == 3 else output.pooler_output.flatten(1)
    run("tools/embed", name, path.parent, tmp_path / "features.npy")
    torch.testing.assert_close(
        torch.tensor(np.load(tmp_path / "features.npy")), expected, rtol=0, atol=1e-4
    )
