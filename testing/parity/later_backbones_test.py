"""ConvNeXt, EfficientNet, MobileNetV3 and DINOv3 against timm and transformers."""

import json
import re
from pathlib import Path

import onnx
import pytest
import timm
import torch

from testing.reference.transforms import MEAN, STD
from testing.support import image_models
from testing.support.fixtures import slow
from testing.support.image_models import (
    CLASSES,
    LATER_LAYOUTS,
    SIDE,
    embed,
    pixels_of,
    predict,
    save_model,
    write_pictures,
)
from testing.support.programs import refusal, run

STORED = json.loads(Path("testing/stored/architectures_1.json").read_text())


def assert_near(ours, theirs):
    torch.testing.assert_close(ours, theirs, rtol=0, atol=2e-5)


def features_of(model, paths):
    return model.forward_head(model.forward_features(pixels_of(paths, MEAN, STD)), pre_logits=True)


@pytest.mark.parametrize("layout", [name for name in LATER_LAYOUTS if name.startswith("timm")])
def test_timms_models_are_read_and_written(layout, tmp_path):
    """A side of 72 is odd after three strides, where TensorFlow's padding becomes even."""
    source, side = tmp_path / "model", 64 if "convnext" in layout else 72
    model, paths = save_model(layout, source), write_pictures(tmp_path / "images", side)
    size = f"--image_size={side}"
    assert_near(embed(source, tmp_path, size), features_of(model, paths))
    expected = model(pixels_of(paths, MEAN, STD)).softmax(1)
    assert_near(predict(source, tmp_path / "images", tmp_path / "out.csv", size)[1], expected)

    for name in ("timm", "model.onnx"):
        flags, read = image_models.EXPORTS[name]
        run("tools/export", source, tmp_path / name, size, *flags)
        classes, probabilities = read(tmp_path / name, paths)
        assert classes == CLASSES
        assert_near(probabilities, expected)
    onnx.checker.check_model(tmp_path / "model.onnx", full_check=True)


@pytest.mark.parametrize("layout", [name for name in LATER_LAYOUTS if name.startswith("hf")])
def test_transformers_models_are_read(layout, tmp_path):
    model, paths = save_model(layout, tmp_path / "model"), write_pictures(tmp_path / "images", 64)
    pixels = pixels_of(paths, image_models.HF_MEAN, image_models.HF_STD)
    assert_near(
        embed(tmp_path / "model", tmp_path, "--image_size=64"),
        (model.base_model if "convnext" in layout else model)(pixels).pooler_output,
    )
    if "convnext" in layout:
        ours = predict(
            tmp_path / "model", tmp_path / "images", tmp_path / "out.csv", "--image_size=64"
        )
        assert_near(ours[1], model(pixels).logits.softmax(1))


@pytest.mark.parametrize("layout", STORED)
def test_a_stored_architecture_and_a_bare_file_open(layout, tmp_path):
    model, paths = save_model(layout, tmp_path / "model"), write_pictures(tmp_path / "images", SIDE)
    state = {"format_version": 1, "task": {"architecture": STORED[layout]}}
    torch.save({"state_dict": model.state_dict(), "lockstep": state}, tmp_path / "run.pth")
    assert_near(embed(tmp_path / "run.pth", tmp_path), features_of(model, paths))

    torch.save(model.state_dict(), tmp_path / "bare.pth")
    flags = [f"--image_size={SIDE}", "--num_heads=2"]
    assert_near(embed(tmp_path / "bare.pth", tmp_path, *flags), features_of(model, paths))


def test_the_file_of_dinov3s_authors_is_read_as_timm_reads_it(tmp_path):
    model = save_model("timm_dinov3_plus", tmp_path / "model")
    model.reset_classifier(0, "avg")
    names = {
        "reg_token": "storage_tokens",
        r"gamma_(\d)": r"ls\1.gamma",
        "fc1_g": "w1",
        "fc1_x": "w2",
        "fc2": "w3",
    }
    state = {"rope_embed.periods": model.rope.periods, "mask_token": torch.zeros(1, 48)}
    for key, tensor in model.state_dict().items():
        for ours, theirs in names.items():
            key = re.sub(ours, theirs, key)
        state[key] = tensor
    for block in ("blocks.0.attn.", "blocks.1.attn."):
        state[block + "qkv.bias"] = torch.cat(
            [state.pop(block + "q_bias"), torch.ones(48), state.pop(block + "v_bias")]
        )
        state[block + "qkv.bias_mask"] = torch.tensor([1.0, 0.0, 1.0]).repeat_interleave(48)
    torch.save(state, tmp_path / "dinov3.pth")

    model.load_state_dict(timm.models.eva.checkpoint_filter_fn(state, model))
    expected = features_of(model, write_pictures(tmp_path / "images", SIDE))
    assert_near(
        embed(tmp_path / "dinov3.pth", tmp_path, f"--image_size={SIDE}", "--num_heads=2"), expected
    )


@pytest.mark.parametrize(
    "name",
    [
        *(slow(f"{'tf_' * (size % 2)}efficientnet_b{size}") for size in range(1, 8)),
        *map(
            slow,
            ["mobilenetv3_small_075", "mobilenetv3_large_100", "convnext_nano", "convnextv2_tiny"],
        ),
    ],
)
def test_each_size_is_timms(name, tmp_path):
    model = image_models.timm_layout(name)(tmp_path / "model")
    expected = features_of(model, write_pictures(tmp_path / "images", SIDE))
    torch.testing.assert_close(embed(tmp_path / "model", tmp_path), expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(
    "name",
    [
        "efficientnet_b1",
        "tf_mobilenetv3_small_075",
        *map(slow, ["convnext_nano", "efficientnet_b5"]),
    ],
)
def test_timms_checkpoint_gets_timms_preprocessing(name, tmp_path):
    model = timm.create_model(name)
    torch.save(
        {"arch": name, "version": 2, "state_dict": model.state_dict()}, tmp_path / "last.pth.tar"
    )
    run("tools/export", tmp_path / "last.pth.tar", tmp_path / "out", "--format=timm")
    written = json.loads((tmp_path / "out/config.json").read_text())["pretrained_cfg"]
    for key in ("input_size", "mean", "std", "crop_pct", "crop_mode", "interpolation"):
        assert written[key] == pytest.approx(model.pretrained_cfg[key], rel=5e-3)


@pytest.mark.parametrize(("name", "value"), [("conv1.weight", "nan"), ("bn1.running_var", "-1")])
def test_damage_that_a_relu_would_hide_is_refused(name, value, photos, tmp_path):
    state = timm.create_model("resnet18").state_dict()
    state[name][0] = float(value)
    torch.save(state, tmp_path / "model.pth")
    assert name in refusal("tools/embed", tmp_path / "model.pth", photos, tmp_path / "f.npy")


@pytest.mark.parametrize(
    ("layout", "change", "message"),
    [
        ("timm_convnext", {"model_args": {"stem_type": "overlap"}}, "stem_type"),
        ("timm_mobilenet", {"architecture": "mobilenetv3_rw"}, "mobilenetv3_rw"),
        ("hf_dinov3", {"key_bias": True}, "key_bias"),
    ],
)
def test_a_variant_that_is_not_computed_is_refused(layout, change, message, photos, tmp_path):
    save_model(layout, tmp_path)
    config = tmp_path / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    assert message in refusal("tools/embed", tmp_path, photos, tmp_path / "f.npy")
