"""//trainers:distill as a user runs it."""

from testing.support import pretrainers
from testing.support.programs import metrics, run


def test_the_demo_matches_its_untrained_teacher(tmp_path):
    pretrainers.run_demo("distill", tmp_path)
    assert metrics(tmp_path, "train")[-1]["cosine"] > 0.7


def test_a_trained_teacher_raises_the_score_on_held_out_images(tmp_path):
    run("trainers/finetune", "--seed=0", "--output_dir", tmp_path / "teacher")
    flags = ["--teacher", tmp_path / "teacher", "--seed=0", "--output_dir", tmp_path / "student"]
    run("trainers/distill", *flags)
    first, *_, last = pretrainers.scores(tmp_path / "student")
    assert last > first + 15


def test_ranks_and_simulated_gpus_give_the_same_losses(photos, tmp_path):
    pretrainers.check_ranks_and_simulated_gpus("distill", photos, tmp_path)


def test_a_vit_resumes_bit_for_bit_with_drop_path(photos, tmp_path):
    pretrainers.check_a_vit_resumes_with_drop_path("distill", photos, tmp_path)
