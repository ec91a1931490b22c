import os
import subprocess
import sys
import time

import pytest
from numba import config
from threadpoolctl import threadpool_info

from ecofrontier.lp.parallel import spread

INTERRUPTED = """
import random, signal
from numba import config
from ecofrontier.lp.parallel import spread
config.NUMBA_NUM_THREADS = 2
random.seed(0)
signal.signal(signal.SIGALRM, signal.default_int_handler)
spread(abs, range(2))
for _ in range(1000):
    try:
        signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-5, 1e-3))
        for _ in range(5000):  # not for ever: Python loses a signal that strikes in a finaliser
            spread(abs, range(20))
    except KeyboardInterrupt:
        assert spread(abs, [-1, -2, -3]) == [1, 2, 3]
"""
TRAINING = """
import signal, numpy as np
from ecofrontier.neural.training.runs import Rows, Schedule, nguyen_widrow, run, trainer
random = np.random.default_rng(0)
rows = Rows.of(random.normal(size=(20_000, 5)), random.normal(size=20_000))
trainer()
signal.signal(signal.SIGALRM, signal.default_int_handler)
try:
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    run(rows, rows, nguyen_widrow(rows.x, 30, False, random), Schedule(30, 10**6, 0., 99, .01, -1.))
except KeyboardInterrupt:
    pass
else:
    raise SystemExit("It ended by itself.")
"""


@pytest.mark.skipif(os.name == "nt", reason="needs a timer's signal")
def test_ctrl_c_at_any_moment_leaves_the_threads_working():
    subprocess.run([sys.executable, "-c", INTERRUPTED], check=True, timeout=120)


@pytest.mark.skipif(os.name == "nt", reason="needs a timer's signal")
def test_ctrl_c_ends_a_training_that_would_take_hours():
    subprocess.run([sys.executable, "-c", TRAINING], check=True, timeout=120)


def test_blas_has_one_thread_within_pieces_and_its_own_number_afterwards():
    def threads(_=None):
        return {found["num_threads"] for found in threadpool_info() if found["user_api"] == "blas"}

    before = threads()
    assert spread(threads, range(4)) == [{1}] * 4
    assert threads() == before


def test_the_first_failure_is_raised_and_later_pieces_are_dropped(monkeypatch):
    monkeypatch.setattr(config, "NUMBA_NUM_THREADS", 3)
    begun = []

    def work(piece):
        begun.append(piece)
        time.sleep(0.05 if piece == 1 else 0.001)
        if piece in (1, 2):
            raise ValueError(piece)

    with pytest.raises(ValueError, match="1"):
        spread(work, range(10_000))
    assert len(begun) < 10_000
