"""Each augmentation at fixed parameters, against torchvision with Pillow."""

from functools import partial

import numpy as np
import pytest
import torch
from PIL import Image, ImageFilter
from torchvision.transforms import InterpolationMode, autoaugment
from torchvision.transforms import functional as F

from testing.support.image_probe import draw, render
from testing.support.pictures import picture

TWO_PASS_ERROR = 0.4  # Mean error in grey levels.


def in_floats(operation):
    """The BYOL authors work on floats from 0 to 1, and clip after each step."""
    return lambda image, amount: F.to_pil_image(
        (operation(F.to_tensor(image), amount).clamp(0, 1) * 255).round().byte()
    )


def scale_hsv_saturation(pixels, factor):
    value = pixels.amax(0)
    saturation = (value - pixels.amin(0)) / value.clamp_min(1e-9)
    return value - (value - pixels) * torch.clamp(1 / saturation, max=factor)


def gaussian_with_black_outside(pixels, sigma):
    radius = pixels.shape[1] // 20
    blurred = F.gaussian_blur(F.pad(pixels, radius), 2 * radius + 1, sigma)
    return F.center_crop(blurred, pixels.shape[1:])


EFFECTS = {
    "brightness": (F.adjust_brightness, [0.6, 0.93, 1.4]),
    "contrast": (F.adjust_contrast, [0.6, 1.07, 1.4]),
    "saturation": (F.adjust_saturation, [0.6, 1.21, 1.4]),
    "hue": (F.adjust_hue, [-0.4, -0.1, 0.0, 0.03, 0.4]),
    "grey": (lambda image, _: F.rgb_to_grayscale(image, 3), [0]),
    "blur": (lambda image, s: image.filter(ImageFilter.GaussianBlur(s)), [0.1, 0.7, 1.45, 2.0]),
    "solarize": (lambda image, _: F.solarize(image, 128), [0]),
    "brightness_offset": (in_floats(torch.add), [-0.4, 0.13]),
    "channel_contrast": (in_floats(lambda x, f: x.mean((1, 2), True).lerp(x, f)), [0.6, 1.4]),
    "hsv_saturation": (in_floats(scale_hsv_saturation), [0.8, 1.2]),
    "exact_hue": (in_floats(F.adjust_hue), [-0.1, 0.07]),
    "exact_blur": (in_floats(gaussian_with_black_outside), [0.1, 1.0, 2.0]),
}


RANDAUGMENT = {
    "ShearX": [-0.3, 0.09],
    "ShearY": [-0.09, 0.3],
    "TranslateX": [-30, 4],
    "TranslateY": [-4, 30],
    "Rotate": [-30, 9],
    "Sharpness": [0.1, 1.27],
    "Posterize": [4, 7],
    "Solarize": [0, 178.5],
    "AutoContrast": [0],
    "Equalize": [0],
}


def by_randaugment(name, image, amount):
    magnitude = amount - 1 if name == "Sharpness" else amount
    return autoaugment._apply_op(image, name, magnitude, InterpolationMode.NEAREST, None)


EFFECTS |= {name: (partial(by_randaugment, name), x) for name, x in RANDAUGMENT.items()}


def by_torchvision(image, view):
    x, y, width, height = view["crop"]
    mode = InterpolationMode.BICUBIC if view["bicubic"] else InterpolationMode.BILINEAR
    image = F.resized_crop(image, y, x, height, width, view["resized"][::-1], mode)
    for effect, amount in view["steps"].items():
        image = EFFECTS[effect][0](image, amount)
    return np.array(F.hflip(image) if view["flip"] else image)


def plain_view(crop, resized, **others):
    view = {"crop": crop, "resized": resized, "window": [0, 0, *resized]}
    return {**view, "bicubic": False, "flip": False, "steps": {}, **others}


@pytest.fixture(scope="module")
def photo(tmp_path_factory):
    path = tmp_path_factory.mktemp("photo") / "photo.png"
    picture(0, 401, 333).save(path)
    return path


def errors(photo, view):
    return np.abs(render(photo, view) - by_torchvision(Image.open(photo), view))


@pytest.mark.parametrize(
    ("effect", "amount"), [(name, x) for name, (_, amounts) in EFFECTS.items() for x in amounts]
)
@pytest.mark.parametrize("size", [(224, 224), (31, 33)])
def test_effect(photo, effect, amount, size):
    # That reference works in floats, and our filters round to bytes between their two passes.
    limit = TWO_PASS_ERROR if effect == "exact_blur" else 0.1
    assert errors(photo, plain_view([50, 60, *size], size, steps={effect: amount})).mean() < limit


@pytest.mark.parametrize("bicubic", [False, True])
@pytest.mark.parametrize("flip", [False, True])
@pytest.mark.parametrize(
    ("crop", "side"),
    [
        ([0, 0, 401, 333], 224),
        ([7, 9, 90, 301], 224),
        ([380, 1, 21, 15], 32),
        ([1, 2, 400, 331], 9),
    ],
)
def test_resized_crop(photo, crop, side, flip, bicubic):
    assert (
        errors(photo, plain_view(crop, [side, side], flip=flip, bicubic=bicubic)).mean()
        < TWO_PASS_ERROR
    )


@pytest.mark.parametrize("recipe", ["moco_v1", "moco_v2", "byol", "byol_paper", "probe", "dino"])
def test_whole_views(photo, recipe):
    views = draw(recipe, 0, (401, 333), 96, 20)
    assert max(errors(photo, view).mean() for view in views) < 1


@pytest.mark.parametrize(("side", "short_side"), [(224, 256), (96, 110), (64, 64)])
def test_evaluation_view(photo, side, short_side):
    (view,) = draw("evaluation", 0, (401, 333), side, 1)
    expected = F.center_crop(F.resize(Image.open(photo), short_side), side)
    assert np.abs(render(photo, view) - np.array(expected)).mean() < TWO_PASS_ERROR
