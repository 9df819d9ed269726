"""Install a built wheel and the clone's git URL, each into a fresh venv, and train a run.

The commands run outside the clone, with the venv and the cache directory read-only. Root ignores
file permissions, so run this as another user.
"""

import json
import os
import shutil
import stat
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
WRITE_PERMISSIONS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
COMMANDS = (["dualcwe.train", "example", "--output", "run"], ["dualcwe.report", "run"])


def make_read_only(directory: Path) -> None:
    for path in [*directory.rglob("*"), directory]:
        if not path.is_symlink():
            path.chmod(path.stat().st_mode & ~WRITE_PERMISSIONS)
    try:
        (directory / "probe").touch()
    except PermissionError:
        return
    sys.exit(f"{directory} is still writable.")


def check_installation(requirement: str | Path, directory: Path) -> None:
    """Install the pip `requirement` into a new venv in `directory`, and run `COMMANDS` there."""
    venv_directory = directory / "venv"
    cache_directory = directory / "cache"
    venv.create(venv_directory, with_pip=True)
    python = shutil.which("python", path=venv_directory / ("Scripts" if os.name == "nt" else "bin"))
    assert python
    # EDICTOR provides the example wordlist.
    subprocess.run([python, "-m", "pip", "install", "-q", requirement, "edictor"], check=True)
    cache_directory.mkdir()
    make_read_only(venv_directory)
    make_read_only(cache_directory)
    environment = os.environ | {"XDG_CACHE_HOME": str(cache_directory)}
    for arguments in COMMANDS:
        command = [python, "-m", "cldfbench", *arguments]
        subprocess.run(command, cwd=directory, env=environment, check=True)
    start = json.loads((directory / "run/model/run.json").read_bytes())["start"]
    if start != "shipped encoder":
        sys.exit(f"The pretrained encoder was not used: `start` in run.json is {start!r}.")


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        build = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", directory]
        subprocess.run([*build, ROOT], check=True)
        check_installation(next(Path(directory).glob("*.whl")), Path(directory, "wheel"))
        check_installation(f"git+{ROOT.as_uri()}", Path(directory, "git"))
    print("Both installations work.")


if __name__ == "__main__":
    main()
