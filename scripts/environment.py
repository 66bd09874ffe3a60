"""Creates the project's virtual environment, and installs into it what a script needs."""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
_VENV = ROOT / ".venv"
_FAILED = """The installation failed; pip's message is above.
If it found no version of ada-url or pycurl, or could not build one, they have no wheel for this Python:
  Python 3.15 or later         Use 3.11 to 3.14, or install a C++ compiler.
  Windows on Arm, or 32-bit    Use the x64 build of Python.
  Alpine                       Run: apk add build-base curl-dev python3-dev
Then remove .venv, and try again."""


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
        # An older wheel is better than compiling, and without a compiler a missing one is an error at once.
        wheels = "--prefer-binary" if shutil.which("c++") or shutil.which("cl") else "--only-binary=ada-url,pycurl"
        install = [str(python), "-m", "pip", "install", "--quiet", wheels, "-e", f".[{extra}]" if extra else "."]
        if subprocess.run(install, cwd=ROOT, stdout=sys.stderr).returncode:
            sys.exit(_FAILED)
        stamp.touch()
    return python


if __name__ == "__main__":
    print(prepare(*sys.argv[1:]))
