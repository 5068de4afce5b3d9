"""Image models in int8, in Lockstep and in ONNX Runtime."""

import re

import onnx
import pytest
import torch

from testing.support.image_models import by_onnx_runtime, embed, predict, save_model, write_pictures
from testing.support.programs import refusal, run

INT8 = "--eval_precision=int8"


@pytest.mark.parametrize("layout", ["hf_resnet", "timm_mobilenet", "timm_convnext_v2", "timm_vit"])
def test_features_stay_near_and_do_not_depend_on_their_batch(layout, tmp_path):
    save_model(layout, tmp_path / "model")
    write_pictures(tmp_path / "images", 32)
    exact, quantized = (embed(tmp_path / "model", tmp_path, *flags) for flags in ([], [INT8]))
    assert 1e-4 < (quantized - exact).norm() / exact.norm() < 0.05
    # A float32 layer's last bit may depend on the batch, and then move a byte by one.
    alone = embed(tmp_path / "model", tmp_path, INT8, "-b=1")
    assert (alone - quantized).norm(dim=1).median() < 0.01 * (quantized - exact).norm(
        dim=1
    ).median()


@pytest.mark.parametrize("layout", ["hf_resnet", "timm_mobilenet", "timm_convnext"])
def test_an_export_is_smaller_and_near(layout, tmp_path):
    source, images, file = tmp_path / "model", tmp_path / "images", tmp_path / "int8.onnx"
    save_model(layout, source)
    paths = write_pictures(images, 32)
    run("tools/export", source, tmp_path / "fp32.onnx")
    said = run("tools/export", source, file, "--int8", f"--data={images}").stdout
    onnx.checker.check_model(file, full_check=True)
    assert file.stat().st_size < (tmp_path / "fp32.onnx").stat().st_size * (
        0.8 if "next" in layout else 0.4
    )

    exact, probabilities = (
        predict(source, images, tmp_path / "out.csv")[1],
        by_onnx_runtime(file, paths)[1],
    )
    torch.testing.assert_close(probabilities, exact, rtol=0, atol=0.03)
    assert f"changes {(probabilities.argmax(1) != exact.argmax(1)).sum()} of the 5 answers" in said
    fixes_ranges = "DequantizeLinear" in {node.op_type for node in onnx.load(file).graph.node}
    assert fixes_ranges == (layout == "hf_resnet")


def test_the_printed_scores_are_those_of_the_two_files(photos, tmp_path):
    flags = ["-a=resnet8_cifar", "--epochs=3", "-b=8", "--seed=0", "--output_dir", tmp_path / "run"]
    run("trainers/finetune", photos, *flags)
    run("tools/export", tmp_path / "run", tmp_path / "fp32.onnx")
    said = run(
        "tools/export", tmp_path / "run", tmp_path / "int8.onnx", "--int8", "--data", photos / "val"
    ).stdout
    paths = sorted(photos.glob("val/*/*"))
    for precision in ("fp32", "int8"):
        classes, probabilities = by_onnx_runtime(tmp_path / f"{precision}.onnx", paths)
        right = sum(
            classes[best] == path.parent.name
            for best, path in zip(probabilities.argmax(1), paths, strict=True)
        )
        (printed,) = re.findall(rf"in {precision}: [^\n]*?(\d+\.\d+)", said)
        # Pillow resizes a little differently, which may move one image across a boundary.
        assert float(printed) == pytest.approx(right / len(paths), abs=1.01 / len(paths))


def test_int8_is_refused_where_it_has_no_meaning(photos, tmp_path):
    save_model("timm_vit", tmp_path / "model")
    assert ".onnx" in refusal("tools/export", tmp_path / "model", tmp_path / "out.pth", "--int8")
    assert "for --int8" in refusal(
        "tools/export", tmp_path / "model", tmp_path / "out.onnx", "--data", photos
    )
    assert "predict, embed and search" in refusal("trainers/finetune", photos, INT8, cwd=tmp_path)
