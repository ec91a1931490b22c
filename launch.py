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


def install(extra: str) -> None:
    project = (ROOT / "pyproject.toml").read_bytes()
    done = HOME / f"installed-{extra}.toml"
    if done.exists() and done.read_bytes() == project:
        return
    print(f"Installing into {HOME}. This takes a few minutes, once.", flush=True)
    if not PYTHON.exists():
        venv.create(HOME, with_pip=True)
    command = [PYTHON, "-m", "pip", "install", "--quiet", "--editable", f".[{extra}]"]
    if subprocess.call(command, cwd=ROOT):
        sys.exit("The installation failed: see pip's message above.")
    done.write_bytes(project)


def main(arguments: list) -> int:
    if arguments[:1] == ["test"]:
        install("test")
        return subprocess.call([PYTHON, "-m", "pytest", *arguments[1:]], cwd=ROOT)
    install("all")
    return subprocess.call([PYTHON, "-m", "ecofrontier", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
