"""Scores of answers, in per cent. An answer is a row as `predict` writes it."""

from collections.abc import Callable

import numpy as np

from tools.scorecard.sets import Row

CALIBRATION_BINS = 15


def hits(rows: list[Row], answers: list[Row]) -> np.ndarray:
    pairs = zip(rows, answers, strict=True)
    return np.array([row["label"] == answer["prediction"] for row, answer in pairs])


def accuracy(rows: list[Row], answers: list[Row]) -> float:
    return 100 * float(hits(rows, answers).mean())


def balanced_accuracy(rows: list[Row], answers: list[Row]) -> float:
    right, labels = hits(rows, answers), np.array([row["label"] for row in rows])
    return 100 * float(np.mean([right[labels == label].mean() for label in set(labels)]))


def micro_f1(rows: list[Row], answers: list[Row]) -> float:
    pairs = [(set(r["label"]), set(a["predictions"])) for r, a in zip(rows, answers, strict=True)]
    return 200 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)


def pearson(rows: list[Row], answers: list[Row]) -> float:
    labels, values = [row["label"] for row in rows], [answer["prediction"] for answer in answers]
    return 100 * float(np.corrcoef(labels, values)[0, 1])


def calibration_error(rows: list[Row], answers: list[Row]) -> float:
    """The expected calibration error of Guo et al. (2017), as a share."""
    confidence = np.array([answer["probability"] for answer in answers])
    bins = (confidence * CALIBRATION_BINS).astype(int).clip(max=CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, confidence - hits(rows, answers))).sum() / len(rows))


METRICS: dict[str, Callable[[list[Row], list[Row]], float]] = {
    "accuracy": accuracy,
    "balanced accuracy": balanced_accuracy,
    "micro F1": micro_f1,
    "Pearson": pearson,
}
