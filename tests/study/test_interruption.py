"""Real processes that are killed, interrupted or short of room."""

import os
import signal
import subprocess
import sys

import pytest
from studies import contents, write_study

import ecofrontier as ef

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals and limits")
PLAIN = "[report]\nfigures = []\nword = false\n[efficiency]\n"
# The command line, which says when its slow step has begun to make progress.
TELLING = """
from ecofrontier.cli import main
from rich.progress import Progress
Progress.advance = lambda bars, *_: "bootstrap" in bars.tasks[-1].description and print(flush=True)
main()
"""
CRAMPED = """
import resource
from ecofrontier.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
main()
"""


@pytest.fixture
def out(tmp_path):
    ef.run_study(write_study(tmp_path, PLAIN), out=tmp_path / "out")
    return tmp_path / "out"


@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_a_run_stopped_in_the_kernel_leaves_the_previous_results(tmp_path, out, name, status):
    before = contents(out)
    study = write_study(tmp_path, PLAIN + 'rts = "crs"\n[bootstrap]\nreplications = 100000')
    words = [sys.executable, "-c", TELLING, "run", study, "--out", out]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        assert run.stdout.readline() == b"\n"
        run.send_signal(getattr(signal, name))
        assert b"Traceback" not in run.communicate()[1]
    assert run.returncode == status
    assert contents(out) == before


def test_a_disk_without_room_is_named_and_leaves_the_previous_results(tmp_path, out):
    before, study = contents(out), write_study(tmp_path, PLAIN + 'rts = "crs"')
    words = [sys.executable, "-B", "-c", CRAMPED, "run", study, "--out", out]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert "check that the disk has room" in done.stderr
    assert contents(out) == before
