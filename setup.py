"""`scrapyd-deploy` builds its egg with this file. Everything else is in pyproject.toml."""

import os
import py_compile

from setuptools import setup
from setuptools.command.install_lib import install_lib


class BytecodeBesideTheSource(install_lib):
    """In a zip file Python does not look in `__pycache__`, so each job would compile every module. Wheels get none."""

    def byte_compile(self, files: list[str]) -> None:
        for file in files:
            if self.compile and file.endswith(".py"):
                name, unchecked = os.path.relpath(file, self.install_dir), py_compile.PycInvalidationMode.UNCHECKED_HASH
                py_compile.compile(file, f"{file}c", name, invalidation_mode=unchecked)


setup(cmdclass={"install_lib": BytecodeBesideTheSource})
