"""Install ecofrontier into .venv beside this file, if that is not done yet, and run it.

python launch.py demo       any ecofrontier command
python launch.py test       the tests; further arguments go to pytest
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
HOME = ROOT / ".venv"
PYTHON = HOME / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
SIDE_BY_SIDE = ["-n", "logical", "--maxprocesses=4", "--dist=loadfile"]


def install(extra: str) -> None:
    project = (ROOT / "pyproject.toml").read_bytes()
    done = HOME / f"installed-{extra}.toml"
    if done.exists() and done.read_bytes() == project:
        return
    print(f"Installing into {HOME}. This takes a few minutes, once.", flush=True)
    pip = [PYTHON, "-m", "pip", "--quiet"]
    if not PYTHON.exists() or subprocess.call([*pip, "--version"], stdout=subprocess.DEVNULL):
        venv.create(HOME, with_pip=True)
    if subprocess.call([*pip, "install", f".[{extra}]"], cwd=ROOT):
        sys.exit("The installation failed: see pip's message above.")
    done.write_bytes(project)


def main(arguments: list) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 (this file is what an older Python meets first)
        sys.exit("ecofrontier needs Python 3.11 or newer.")
    # The source here is what runs. An editable install would do the same, but Python 3.11
    # misreads its path on Windows if that has Chinese characters.
    os.environ["PYTHONPATH"] = str(ROOT / "src")
    if arguments[:1] == ["test"]:
        install("test")
        return subprocess.call([PYTHON, "-m", "pytest", *SIDE_BY_SIDE, *arguments[1:]], cwd=ROOT)
    install("all")
    return subprocess.call([PYTHON, "-m", "ecofrontier", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
