"""Compares which pixels two pictures cover."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Difference:
    # The share of all pixels that one picture covers and the other does not.
    share: float
    # The share of those that lie within one pixel of the reference's silhouette, and within two.
    within_one: float
    within_two: float


def covered(picture: Path) -> Mask:
    """Both programs draw on black, and draw nothing black."""
    return np.asarray(np.asarray(Image.open(picture).convert("RGB")).any(axis=2))


def widen(mask: Mask) -> Mask:
    """Add the eight neighbours of each pixel."""
    padded = np.pad(mask, 1)
    rows = padded[:-2] | padded[1:-1] | padded[2:]
    return rows[:, :-2] | rows[:, 1:-1] | rows[:, 2:]


def difference(pairs: list[tuple[Path, Path]]) -> Difference:
    """Over pairs of a picture and its reference."""
    pixels = 0
    counts = [0, 0, 0]
    for picture, reference in pairs:
        truth = covered(reference)
        wrong = covered(picture) != truth
        pixels += truth.size
        counts[0] += int(wrong.sum())
        inside, outside = truth, ~truth
        for distance in (1, 2):
            inside, outside = widen(inside), widen(outside)
            counts[distance] += int((wrong & inside & outside).sum())
    one, two = (count / counts[0] if counts[0] else 1.0 for count in counts[1:])
    return Difference(counts[0] / pixels, one, two)
