from datetime import UTC, datetime

import pytest

pytest.register_assert_rewrite("tests.support")

from tests.support.crawls import Crawler  # noqa: E402
from tests.support.offline import OfflineSite  # noqa: E402
from tests.support.server import LoopbackSite  # noqa: E402


@pytest.fixture
def serve():
    """Starts further loopback sites."""
    sites = []

    def start(**arguments):
        sites.append(LoopbackSite(**arguments))
        return sites[-1]

    yield start
    for started in sites:
        started.stop()


@pytest.fixture
def site(serve):
    return serve()


@pytest.fixture
def crawl(site, tmp_path):
    return Crawler(site, tmp_path)


@pytest.fixture
def offline(tmp_path):
    return OfflineSite(tmp_path / "offline")


class _Today:
    """Equal to today's date, even in a test that runs across midnight."""

    def __init__(self):
        self.began = datetime.now(UTC).date().isoformat()

    def __eq__(self, other):
        return other in (self.began, datetime.now(UTC).date().isoformat())

    def __repr__(self):
        return self.began


@pytest.fixture
def today():
    return _Today()
