"""Installs sitemapbot if need be, and runs the benchmarks on Linux or macOS. `--help` lists them."""

import os
import sys

from environment import ROOT, prepare

if __name__ == "__main__":
    python = str(prepare())
    os.execve(python, [python, "-m", "benchmarks", *sys.argv[1:]], os.environ | {"PYTHONPATH": str(ROOT)})
