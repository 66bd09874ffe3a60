"""Creates the project's virtual environment, and installs into it what a script needs."""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
_VENV = ROOT / ".venv"


def prepare(extra: str = "") -> Path:
    """Returns the environment's Python. Installs only when the dependencies have changed."""
    if sys.version_info < (3, 11):  # noqa: UP036 - this runs before pip can say so
        sys.exit(f"sitemapbot needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    python = _VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    declared = b"".join((ROOT / name).read_bytes() for name in ("requirements.txt", "pyproject.toml"))
    stamp = _VENV / f"installed-{hashlib.sha256(declared + bytes(ROOT) + extra.encode()).hexdigest()[:16]}"
    if not (stamp.exists() and python.exists()):
        print(f"Installing into {_VENV} ...", file=sys.stderr)
        venv.create(_VENV, with_pip=True, symlinks=os.name != "nt")
        install = [str(python), "-m", "pip", "install", "--quiet", "--editable", f".[{extra}]" if extra else "."]
        if subprocess.run(install, cwd=ROOT, stdout=sys.stderr).returncode:
            sys.exit("The installation failed; pip's message is above.")
        stamp.touch()
    return python


if __name__ == "__main__":
    prepare(*sys.argv[1:])
