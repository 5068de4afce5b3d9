import os
import re
import shutil
import subprocess

from testing.support.jobs import TRAINERS
from testing.support.programs import losses, refusal, run


def test_an_unpacked_release_trains_with_its_own_libraries_alone(tmp_path):
    run("tools/release", tmp_path / "out.tar")
    subprocess.run(["tar", "-xf", "out.tar"], cwd=tmp_path, check=True)
    (tmp_path / "out.tar").unlink()
    home = (tmp_path / "lockstep").rename(tmp_path / "a new place")

    def unpacked(*arguments, **variables):
        return run(home / "bin" / arguments[0], *arguments[1:], env=variables, cwd=tmp_path)

    programs = os.listdir(home / "bin")
    assert len(programs) == len(TRAINERS) + 10
    assert "--moco_k" in unpacked("lockstep", "moco", "--helpfull").stdout
    assert len({unpacked(p, "--version").stdout for p in programs}) == 1
    for trainer in ("moco", "nli"):
        flags = ["--world_size=2", "--max_steps=2", "-p1", "--output_dir", trainer]
        loaded = re.findall("calling init: (.*)", unpacked(trainer, *flags, LD_DEBUG="libs").stderr)
        foreign = [path for path in loaded if not path.startswith((str(home), "/lib", "/usr/lib"))]
        assert any("libtorch_cpu" in path for path in loaded) and not foreign
        assert len(losses(tmp_path / trainer)) == 2
    shutil.rmtree(home)


def test_it_wants_the_name_of_an_archive():
    assert "OUT.tar[.gz]" in refusal("tools/release", "out.zip")
