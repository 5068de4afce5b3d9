"""Answers for JPEG files or for texts with a hub's model, in PyTorch, ONNX Runtime or OpenVINO.

It runs until it is killed, and prints a line for each pass over its inputs."""

import argparse
import itertools
import json
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import timm
import torch
import transformers
from onnxruntime import quantization
from onnxruntime.transformers.optimizer import optimize_model
from torch.utils.data import DataLoader
from torchvision.datasets import ImageFolder

BATCH = 32
Inputs = dict[str, np.ndarray]
Runner = Callable[[Iterable[Inputs]], object]  # It answers for all the batches.


class TextModel(torch.nn.Module):
    """A classifier, or a sentence encoder that takes the mean of its tokens."""

    def __init__(self, name: str, classifies: bool) -> None:
        super().__init__()
        auto = (
            transformers.AutoModelForSequenceClassification
            if classifies
            else transformers.AutoModel
        )
        self.model, self.classifies = auto.from_pretrained(name), classifies

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> Any:
        bias = (attention_mask[:, None, None] - 1) * 1e4  # transformers' own mask cannot be traced.
        output = self.model(input_ids, attention_mask=bias)
        if self.classifies:
            return output.logits.softmax(1)
        return torch.nn.functional.normalize((output[0] * attention_mask[..., None]).sum(1))


def image_batches(model: Any, folder: Path) -> Callable[[], Iterator[Inputs]]:
    images = ImageFolder(
        folder, timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    )
    loader = DataLoader(
        images, BATCH, num_workers=2, persistent_workers=True, multiprocessing_context="fork"
    )
    return lambda: ({"x": pixels.numpy()} for pixels, _ in loader)


def text_batches(name: str, file: Path) -> Callable[[], Iterator[Inputs]]:
    """The texts are sorted by their tokens, so that little is padding."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(name).backend_tokenizer
    tokenizer.no_padding()
    texts = [json.loads(line)["text"] for line in file.read_text().splitlines()]

    def batches() -> Iterator[Inputs]:
        for some in itertools.batched(
            sorted((each.ids for each in tokenizer.encode_batch_fast(texts)), key=len), BATCH
        ):
            ids = np.array([row + [0] * (len(some[-1]) - len(row)) for row in some])
            yield {"input_ids": ids, "attention_mask": (ids != 0).astype(np.int64)}

    return batches


def in_pytorch(model: torch.nn.Module) -> Runner:
    model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    return lambda batches: [
        model(torch.from_numpy(each["x"]).to(memory_format=torch.channels_last)) for each in batches
    ]


def in_onnx_runtime(model: torch.nn.Module, samples: list[Inputs], int8: bool) -> Runner:
    """Its own tools fuse a text model and quantise it dynamically, and calibrate an image model."""
    is_text = isinstance(model, TextModel)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = len(os.sched_getaffinity(0))
    settings.add_session_config_entry("session.intra_op.allow_spinning", "1" if is_text else "0")
    with tempfile.TemporaryDirectory() as folder:
        file = f"{folder}/model.onnx"
        free = {name: [0, 1] if is_text else [0] for name in samples[0]}
        example = tuple(map(torch.from_numpy, samples[0].values()))
        torch.onnx.export(
            model,
            example,
            file,
            input_names=[*free],
            dynamic_axes=free,
            dynamo=False,
            opset_version=17,
        )
        if is_text:
            optimize_model(file, "bert", opt_level=0).save_model_to_file(file)
        if int8 and is_text:
            quantization.quantize_dynamic(
                file, file, per_channel=True, extra_options={"DefaultTensorType": 1}
            )
        elif int8:
            left = iter(samples)
            reader = type("Reader", (), {"get_next": lambda _: next(left, None)})()
            quantization.quant_pre_process(file, file, skip_symbolic_shape=True)
            quantization.quantize_static(
                file, file, reader, per_channel=True, activation_type=quantization.QuantType.QUInt8
            )
        session = onnxruntime.InferenceSession(file, settings)
    return lambda batches: [session.run(None, each) for each in batches]


def in_openvino(model: torch.nn.Module, samples: list[Inputs], int8: bool) -> Runner:
    """Each core takes batches of its own. NNCF calibrates, and what it leaves may be in bf16."""
    os.environ["NNCF_CI"] = "1"  # It would turn off NNCF's telemetry, if that were installed.
    import nncf
    import openvino

    is_text = isinstance(model, TextModel)
    converted = openvino.convert_model(
        model, example_input=tuple(map(torch.from_numpy, samples[0].values()))
    )
    if int8:
        kind = nncf.ModelType.TRANSFORMER if is_text else None
        given = nncf.Dataset([[*each.values()] for each in samples])
        converted = nncf.quantize(converted, given, model_type=kind, subset_size=len(samples))
    if not is_text:
        converted.reshape([1, *samples[0]["x"].shape[1:]])
    hints = {"PERFORMANCE_HINT": "THROUGHPUT"} | (
        {} if int8 else {"INFERENCE_PRECISION_HINT": "f32"}
    )
    queue = openvino.AsyncInferQueue(openvino.Core().compile_model(converted, "CPU", hints))

    def run(batches: Iterable[Inputs]) -> None:
        for each in batches:
            for inputs in [[*each.values()]] if is_text else each["x"][:, None]:
                queue.start_async(inputs)
        queue.wait_all()

    return run


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runtime", choices=["pytorch", "onnxruntime", "openvino"])
    parser.add_argument("precision", choices=["fp32", "int8"])
    parser.add_argument("tool", choices=["predict", "embed"])
    parser.add_argument("model")
    parser.add_argument(
        "data", type=Path, help="a folder that holds CLASS/*.jpg, or JSON lines of text"
    )
    options = parser.parse_args()
    classifies = options.tool == "predict"
    model: torch.nn.Module
    if options.data.is_dir():
        model = timm.create_model(
            f"hf-hub:{options.model}", True, **({} if classifies else {"num_classes": 0})
        ).eval()
        batches = image_batches(model, options.data)
        samples = [{"x": next(batches())["x"][:4]}]
    else:
        model, batches = (
            TextModel(options.model, classifies).eval(),
            text_batches(options.model, options.data),
        )
        samples = [*batches()][16::32]

    if options.runtime == "pytorch":
        run = in_pytorch(model)
    else:
        prepare = in_openvino if options.runtime == "openvino" else in_onnx_runtime
        run = prepare(model, samples, options.precision == "int8")
    while True:
        run(batches())
        print("Epoch:", flush=True)


if __name__ == "__main__":
    main()
