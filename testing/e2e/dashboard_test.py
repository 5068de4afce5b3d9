"""What a run shows: on a terminal, to TensorBoard and in its report."""

import fcntl
import os
import pty
import re
import shutil
import struct
import subprocess
import termios
from contextlib import suppress
from html.parser import HTMLParser

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from testing.support.jobs import small
from testing.support.programs import command, metrics, run
from testing.support.text_fixtures import rows, tiny_model, write_rows

MARKUP = "<script>alert(1)<!-- \" onerror='x' &amp;"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text())
        assert not [tag for tag, _ in self.tags if tag in ("script", "link", "iframe")]
        assert all(
            attributes.get("src", "data:").startswith("data:") for _, attributes in self.tags
        )

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data + "\n"


@pytest.mark.parametrize("trainer", ["lincls", "moco", "nli"])
def test_tensorboard_reads_one_unbroken_run(trainer, photos, tmp_path):
    flags = small(trainer, photos, tmp_path, "--resume=auto", "--checkpoint_every=1")
    run(f"trainers/{trainer}", *flags, "--max_steps=5")
    (tmp_path / "checkpoint.pth.tar").unlink()  # The fifth update is then made again.
    run(f"trainers/{trainer}", *flags, "--max_steps=8")
    events = EventAccumulator(str(tmp_path)).Reload()
    scores = metrics(tmp_path, "eval")
    for tag, lines in (
        ("train/loss", metrics(tmp_path, "train")),
        (f"{scores[0]['name']}/top1", scores),
    ):
        expected = [(line["step"], pytest.approx(line[tag.split("/")[1]])) for line in lines]
        assert [(event.step, event.value) for event in events.Scalars(tag)] == expected
    assert "stopped at step 8" in Page(tmp_path / "report.html").text


@pytest.mark.parametrize("trainer", ["moco", "lincls"])
def test_file_and_class_names_stay_text(trainer, photos, tmp_path):
    data = shutil.copytree(photos, tmp_path / "data")
    for folder in list(data.glob("*/*")):
        folder.rename(folder.with_name(folder.name + MARKUP))
    run(f"trainers/{trainer}", *small(trainer, data, tmp_path / "run", "--epochs=1"))
    page = Page(tmp_path / "run/report.html")
    titles = [attributes["title"] for tag, attributes in page.tags if tag == "img"]
    assert len(titles) >= 24 and all(MARKUP in title for title in titles)
    assert MARKUP in page.text and "train/loss" in page.text and "image_size\n16" in page.text


def test_nlis_report_has_the_confusion_and_the_mistakes(tmp_path):
    some = [{**row, "premise": MARKUP + row["premise"]} for row in rows(30)]
    flags = [
        "--evaluate",
        f"--eval_data=dev:{write_rows(tmp_path / 'dev.jsonl', some)}",
        "--output_dir",
        tmp_path / "run",
    ]
    run("trainers/nli", "--model", tiny_model(tmp_path / "model", "bert"), *flags)
    text = Page(tmp_path / "run/report.html").text
    (score,) = metrics(tmp_path / "run", "eval")
    assert "neutral\n" + "\n".join(str(count) for count in score["confusion"][1] if count) in text
    assert f"neutral\n{sum(score['confusion'][1])}\n{score['precision'][1]:.1f}%" in text
    mistakes = text.partition("The most confident mistakes")[2]
    confidences = [float(share) for share in re.findall(r" \((\d+)%\)$", mistakes, re.MULTILINE)]
    assert text.count(MARKUP) == len(confidences) == 16 and confidences == sorted(
        confidences, reverse=True
    )


def test_a_terminal_gets_a_bar_that_fits_it(photos, tmp_path):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    flags = small("moco", photos, tmp_path, "--epochs=60", "--eval_freq=0")
    with subprocess.Popen(command("trainers/moco", *flags), stdout=theirs) as job:
        os.close(theirs)
        output = b""
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                output += chunk
    bars = re.findall(r"\r(epoch [^\r]*)\x1b\[K", output.decode())
    assert job.returncode == 0 and "Epoch:" not in output.decode() and max(map(len, bars)) < 80
    assert re.fullmatch(
        r"epoch \d+/60 +\d+% \[#*\.*\] loss [\d.]+  lr \S+  \d+/s  0:00:\d\d left", bars[-1]
    )


def test_a_large_batch_at_the_default_rate_gets_a_warning(tmp_path):
    errors = run("trainers/moco", "-b=512", "--max_steps=0", "--output_dir", tmp_path).stderr
    assert "--lr=0.03 is meant for a batch of 256" in errors and "--lr=0.06" in errors
