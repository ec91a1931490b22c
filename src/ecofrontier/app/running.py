"""A study's run, in a process of its own so that cancelling ends it at once."""

import json
import multiprocessing
import os
import secrets
import signal
import tempfile
import time
import traceback
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from ecofrontier.data.errors import DataError
from ecofrontier.data.wording import in_both
from ecofrontier.lp.progress import Watcher, watching

BUNDLE = "study.zip"


class Run:
    def __init__(self, study: Path, root: Path) -> None:
        self.ticket = secrets.token_urlsafe(24)
        self.out = Path(tempfile.mkdtemp(dir=root))
        self._state: dict[str, Any] = {"status": "running", "stages": [], "notes": []}
        context = multiprocessing.get_context("spawn")
        self._news, sender = context.Pipe(duplex=False)
        self._process = context.Process(target=_work, args=(study, self.out, sender))
        self._process.start()
        sender.close()
        self._began = time.monotonic()
        self._listener = Thread(target=self._listen, daemon=True)
        self._listener.start()

    @property
    def state(self) -> dict[str, Any]:
        return self._state | {"ticket": self.ticket, "seconds": time.monotonic() - self._began}

    def cancel(self) -> None:
        if self._state["status"] == "running":
            self._state["status"] = "cancelled"
        self._process.kill()
        self._listener.join()

    def _listen(self) -> None:
        with suppress(EOFError, OSError), self._news:
            while True:
                self._state.update(self._news.recv())
        self._process.join()
        if self._state["status"] == "running":
            self._state["status"] = "failed"


class _Reporter(Watcher):
    def __init__(self, sender: Any) -> None:
        self._send = sender.send
        self._stages: list[str] = []
        self._notes: list[object] = []
        self._done = self._total = 0

    def begin(self, title: str) -> None:
        self._stages.append(str(title))
        self._done = self._total = 0
        self._send({"stages": self._stages, "share": 0})

    def expect(self, amount: int) -> None:
        self._total += amount

    def advance(self, amount: int) -> None:
        self._done += amount
        self._send({"share": self._done / (self._total + 1)})

    def announce(self, message: str) -> None:
        self._notes.append(in_both(message))
        self._send({"notes": self._notes})


def _work(study: Path, out: Path, sender: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the app, which ends this
    Thread(target=_end_with_the_app, daemon=True).start()
    os.chdir(study.parent)
    tempfile.tempdir = str(out.parent)  # so that a cancelled run leaves nothing elsewhere
    os.environ["ECOFRONTIER_CACHE"] = str(out.parent / "cache")  # it goes when the app ends
    from ecofrontier.study.runner import run_study

    try:
        with watching(_Reporter(sender)):
            run_study(study, out=out)
        sender.send({"status": "done", "files": _bundle(study, out)})
    except DataError as error:
        problems = [{"text": in_both(problem)} for problem in error.problems]
        sender.send({"status": "refused", "problems": problems})
    except Exception:
        sender.send({"status": "failed", "trace": traceback.format_exc()})


def _bundle(study: Path, out: Path) -> list[str]:
    """Add the study file, and an archive of it with its data and results. Lists what is there."""
    record = json.loads((out / "run.json").read_bytes())
    with ZipFile(out / BUNDLE, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name in record["inputs"]:
            archive.write(study.parent / name, name)
        for name in [*record["files"], "run.json"]:
            archive.write(out / name, f"{study.stem}-results/{name}")
    (out / study.name).write_bytes(study.read_bytes())
    return [path.name for path in out.iterdir() if path.is_file()]


def _end_with_the_app() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
