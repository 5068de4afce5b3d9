import csv
import random
import shutil

from PIL import Image

from testing.support.image_models import save_model
from testing.support.pictures import picture
from testing.support.programs import refusal, run
from testing.support.text_fixtures import WORDS, tiny_model

AUDIT = "tools/audit"


def table(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_a_misfiled_image_leads_and_a_copy_in_another_split_is_found(tmp_path):
    for number in range(45):
        kind = number % 3
        folder = tmp_path / "data" / ("train" if number < 36 else "val")
        folder /= "abc"[0 if number == 7 else kind]
        folder.mkdir(parents=True, exist_ok=True)
        image = Image.blend(picture(number, 32, 32), picture(1000 + kind, 32, 32), 0.6)
        image.save(folder / f"{number}.png")
    shutil.copy(tmp_path / "data/train/c/2.png", tmp_path / "data/val/c/again.png")
    (tmp_path / "data/train/a/broken.png").write_text("no image")
    save_model("timm_vit", tmp_path / "model")

    result = run(AUDIT, tmp_path / "model", tmp_path / "data", tmp_path / "found.csv")
    assert "broken.png" in result.stderr and "1 are copies" in result.stdout
    rows = table(tmp_path / "found.csv")
    assert len(rows) == 46
    assert [rows[0][key] for key in ("path", "label", "prediction")] == ["train/a/7.png", "a", "b"]
    exact = [(row["path"], row["copy_of"]) for row in rows if row["similarity"] == "1.0"]
    assert exact == [("val/c/again.png", "train/c/2.png")]
    assert "data:image/png" in (tmp_path / "found.html").read_text()


def test_a_wrong_tag_leads_and_texts_stay_text(tmp_path):
    draw = random.Random(0)
    rows = [
        [" ".join(draw.choices(WORDS[4 * (i % 2) :][:4], k=12)), ["bug,urgent", "billing"][i % 2]]
        for i in range(40)
    ]
    rows[11][1] = "bug,urgent"
    rows += [["=1+1 <script>", ""], ["=1+1 <script>", ""]]
    with (tmp_path / "rows.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["text", "tags"], *rows[:40]])
    model = tiny_model(tmp_path / "model", "bert", settings={"initializer_range": 0.05})
    line = [model, tmp_path / "rows.csv", tmp_path / "found"]

    run(AUDIT, *line, "--multi_label")
    first = table(tmp_path / "found.csv")[0]
    assert (first["id"], first["predictions"]) == ("11", '["billing"]')

    with (tmp_path / "rows.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["text"], *([text] for text, _ in rows)])
    assert "no label was checked" in run(AUDIT, *line).stdout
    last = table(tmp_path / "found.csv")[-1]
    assert (last["text"], last["copy_of"]) == ("'=1+1 <script>", "40")
    assert "<script>" not in (tmp_path / "found.html").read_text()
    assert "replace the input" in refusal(AUDIT, *line[:2], tmp_path / "rows.csv")
