import os
import shutil

import pytest


@pytest.fixture
def chromium():
    if not (program := shutil.which("chromium")):
        assert not os.environ.get("CI"), "chromium is not on the PATH"
        pytest.skip("chromium is not on the PATH")
    return program
