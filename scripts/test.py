"""Installs what the tests need, and runs them. Arguments go to pytest."""

import subprocess
import sys

from environment import ROOT, prepare

if __name__ == "__main__":
    command = [
        str(prepare("test,remote,render,web,postgres")),
        "-m",
        "pytest",
        "-q",
        "--numprocesses=auto",
        *sys.argv[1:],
    ]
    sys.exit(subprocess.run(command, cwd=ROOT).returncode)
