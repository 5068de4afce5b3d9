import pytest

from tools.scorecard import scores
from tools.scorecard.quality import table


def test_scores_count_what_they_say():
    rows = [{"label": label} for label in "aaab"]
    answers = [{"prediction": "a", "probability": 0.9}] * 4
    assert scores.accuracy(rows, answers) == 75
    assert scores.balanced_accuracy(rows, answers) == 50
    assert scores.calibration_error(rows, answers) == pytest.approx(0.15)
    assert scores.micro_f1([{"label": ["a", "b"]}], [{"predictions": ["b", "c", "d"]}]) == 40


def test_the_lead_is_over_the_better_baseline():
    runs = [("lockstep", 80), ("lockstep", 84), ("frozen", 70), ("usual", 83)]
    results = [{"set": "signs", "contender": c, "score": s, "seconds": 2} for c, s in runs]
    assert "| 82.0 (80.0 to 84.0) in 2 s | 70.0 in 2 s | 83.0 in 2 s | -1.0 |" in table(results)
