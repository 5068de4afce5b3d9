"""Tiny image models in each public layout, and what their own libraries make of a picture."""

import csv
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import timm
import torch
import transformers
from PIL import Image
from timm.models._hub import save_for_hf

from testing.support.pictures import picture
from testing.support.programs import run

SIDE = 32
HF_MEAN, HF_STD = (0.5, 0.4, 0.3), (0.5, 0.25, 0.2)
CLASSES = ["one", "two", "thr\u00e9e"]
_LABELS = {"id2label": dict(enumerate(CLASSES))}
_TIMM = {"img_size": SIDE, "patch_size": 8, "embed_dim": 48, "depth": 2, "num_heads": 2}
_HF = {
    "image_size": SIDE,
    "patch_size": 8,
    "hidden_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    **_LABELS,
}


def randomised(model: Any) -> Any:
    """Biases start at 0 and scales at 1 or nearly 0, which would hide a mistake in them."""
    for name, tensor in model.state_dict().items():
        if tensor.is_floating_point():
            noise = torch.randn_like(tensor)
            is_scale = name.endswith(("gamma", "gamma_1", "gamma_2", "lambda1", "running_var")) or (
                tensor.dim() == 1 and name.endswith("weight")
            )
            spread = tensor[0].numel() ** -0.5 if tensor.dim() > 1 else 0.1
            tensor.copy_(1 + 0.1 * noise if is_scale else spread * noise)
    return model.eval().requires_grad_(False)


def timm_layout(architecture: str, **arguments: object) -> Callable[[Path], Any]:
    def save(folder: Path) -> Any:
        settings = {"input_size": (3, SIDE, SIDE), "crop_pct": 1.0, "interpolation": "bilinear"}
        settings |= {"mean": timm.data.IMAGENET_DEFAULT_MEAN, "std": timm.data.IMAGENET_DEFAULT_STD}
        model = randomised(
            timm.create_model(
                architecture, num_classes=len(CLASSES), pretrained_cfg_overlay=settings, **arguments
            )
        )
        save_for_hf(model, folder, {"label_names": CLASSES}, arguments, safe_serialization=True)
        return model

    return save


def _transformers(kind: str, **settings: object) -> Callable[[Path], Any]:
    def save(folder: Path) -> Any:
        config = transformers.AutoConfig.for_model(kind, **settings)
        has_classifier = type(config) in transformers.MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING
        auto = (
            transformers.AutoModelForImageClassification
            if has_classifier
            else transformers.AutoModel
        )
        model = randomised(auto.from_config(config))
        model.save_pretrained(folder)
        processor: dict[str, object] = {
            "image_processor_type": "ViTImageProcessor",
            "size": {"height": SIDE, "width": SIDE},
        }
        processor |= {"image_mean": HF_MEAN, "image_std": HF_STD}
        (folder / "preprocessor_config.json").write_text(json.dumps(processor))
        return model

    return save


LAYOUTS = {
    "timm_vit": timm_layout("vit_tiny_patch16_224", **_TIMM),
    "timm_dinov2": timm_layout("vit_small_patch14_dinov2", **_TIMM),
    "timm_registers": timm_layout("vit_small_patch14_reg4_dinov2", **_TIMM),
    "timm_swiglu": timm_layout("vit_giant_patch14_dinov2", **_TIMM),
    "hf_vit": _transformers("vit", intermediate_size=80, **_HF),
    "hf_dinov2": _transformers("dinov2", **_HF),
    "hf_registers": _transformers("dinov2_with_registers", **_HF),
    "hf_swiglu": _transformers("dinov2", use_swiglu_ffn=True, **_HF),
    "hf_resnet": _transformers(
        "resnet",
        layer_type="basic",
        depths=[2, 2, 2, 2],
        hidden_sizes=[64, 128, 256, 512],
        **_LABELS,
    ),
}

# These families are not written for transformers.
_STAGES = {"depths": [1, 1, 4, 1], "dims": [8, 16, 24, 32]}
LATER_LAYOUTS = {
    "timm_convnext": timm_layout("convnext_tiny", **_STAGES),
    "timm_convnext_v2": timm_layout("convnextv2_atto", **_STAGES),
    "timm_efficientnet": timm_layout("efficientnet_b0"),
    "timm_mobilenet": timm_layout("mobilenetv3_small_050"),
    "timm_tf_mobilenet": timm_layout("tf_mobilenetv3_large_075"),
    "timm_dinov3": timm_layout("vit_small_patch16_dinov3", **_TIMM),
    "timm_dinov3_plus": timm_layout(
        "vit_small_plus_patch16_dinov3_qkvb", global_pool="token", **_TIMM
    ),
    "hf_convnext": _transformers("convnext", depths=[1, 1, 2, 1], hidden_sizes=[8, 16, 24, 32]),
    "hf_convnext_v2": _transformers(
        "convnextv2", depths=[1, 1, 2, 1], hidden_sizes=[8, 16, 24, 32]
    ),
    "hf_dinov3": _transformers("dinov3_vit", intermediate_size=80, num_register_tokens=4, **_HF),
    "hf_dinov3_plus": _transformers(
        "dinov3_vit",
        intermediate_size=80,
        num_register_tokens=4,
        use_gated_mlp=True,
        hidden_act="silu",
        **_HF,
    ),
}


def save_model(layout: str, folder: Path) -> Any:
    """Saves a random model as its library does, and returns it."""
    torch.manual_seed(0)
    return (LAYOUTS | LATER_LAYOUTS)[layout](folder)


def write_pictures(folder: Path, side: int, count: int = 5) -> list[Path]:
    folder.mkdir(parents=True)
    paths = [folder / f"{number}.png" for number in range(count)]
    for number, path in enumerate(paths):
        picture(number, side, side).save(path)
    return paths


def pixels_of(paths: list[Path], mean: Sequence[float], std: Sequence[float]) -> torch.Tensor:
    """Returns the whole images, normalised, as [N, 3, H, W]."""
    images = torch.tensor(np.stack([np.array(Image.open(path)) for path in paths])) / 255
    return ((images - torch.tensor(mean)) / torch.tensor(std)).permute(0, 3, 1, 2)


def embed(model: object, folder: Path, *flags: object) -> torch.Tensor:
    """Returns the features of the pictures in `folder`/images."""
    run("tools/embed", model, folder / "images", folder / "f.npy", *flags)
    return torch.tensor(np.load(folder / "f.npy"))


def predict(model: object, data: Path, out: Path, *flags: object) -> tuple[list[str], torch.Tensor]:
    """Returns the labels, and the probabilities as [images, classes]."""
    run("tools/predict", model, data, out, *flags)
    rows = list(csv.DictReader(out.open()))
    columns = [name for name in rows[0] if name.startswith("p_")]
    return [row["label"] for row in rows], torch.tensor(
        [[float(row[name]) for name in columns] for row in rows]
    )


@torch.no_grad()
def by_timm(folder: Path, paths: list[Path]) -> tuple[list[str], torch.Tensor]:
    """Each of these three returns the classes and the probabilities, given only the export."""
    model: Any = timm.create_model(f"local-dir:{folder}", pretrained=True).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    pixels = torch.stack([transform(Image.open(path).convert("RGB")) for path in paths])
    return model.pretrained_cfg["label_names"], model(pixels).softmax(1)


def by_transformers(folder: Path, paths: list[Path]) -> tuple[list[str], torch.Tensor]:
    pipeline: Any = transformers.pipeline("image-classification", str(folder))
    classes = [name for _, name in sorted(pipeline.model.config.id2label.items())]
    answers = pipeline([str(path) for path in paths], top_k=len(classes))
    scores = [{entry["label"]: entry["score"] for entry in answer} for answer in answers]
    return classes, torch.tensor([[row[name] for name in classes] for row in scores])


def by_onnx_runtime(file: Path, paths: list[Path]) -> tuple[list[str], torch.Tensor]:
    session = onnxruntime.InferenceSession(file)
    metadata = session.get_modelmeta().custom_metadata_map
    transform = timm.data.create_transform(
        **timm.data.resolve_data_config(pretrained_cfg=json.loads(metadata["preprocessing"]))
    )
    pixels = torch.stack([transform(Image.open(path).convert("RGB")) for path in paths])
    (logits,) = session.run(["logits"], {"pixel_values": pixels.numpy()})
    return json.loads(metadata["classes"]), torch.tensor(logits).softmax(1)


# Each export's name, its flags, and its reader.
EXPORTS = {
    "timm": (["--format=timm"], by_timm),
    "transformers": (["--format=transformers"], by_transformers),
    "model.onnx": ([], by_onnx_runtime),
}
