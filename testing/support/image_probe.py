"""Calls //testing/probes:image_probe."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from testing.support.programs import run

View = dict[str, Any]


def ask(**request: object) -> Any:
    return json.loads(
        run("testing/probes/image_probe", input=json.dumps(request, default=str)).stdout
    )


def draw(recipe: str, view: int, size: tuple[int, int], side: int, count: int) -> list[View]:
    return ask(draw=recipe, view=view, size=size, side=side, count=count)


def render(path: Path, view: View | None = None, **options: object) -> NDArray[np.int_]:
    """[H, W, 3]. With no view, the decoded image."""
    answer = ask(render=path, view=view, **options)
    assert "error" not in answer, answer
    width, height = answer["size"]
    return (
        np.frombuffer(bytes.fromhex(answer["rgb"]), np.uint8).reshape(height, width, 3).astype(int)
    )
