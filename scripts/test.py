"""Installs what the tests need, and runs them. Arguments go to pytest."""

import subprocess
import sys

from environment import ROOT, prepare

if __name__ == "__main__":
    python = str(prepare("test,remote,render,web,postgres"))
    sys.exit(subprocess.run([python, "-m", "pytest", "-q", "--numprocesses=auto", *sys.argv[1:]], cwd=ROOT).returncode)
