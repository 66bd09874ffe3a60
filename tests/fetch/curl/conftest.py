import json
import ssl

import pytest
import trustme

from tests.support.crawls import ROOT, finish, start
from tests.support.wire import Wire


@pytest.fixture
def download():
    """Each request is a URL, or the arguments of a `Request`."""

    def run(*requests, options=None, env=None, **settings):
        requests = [{"url": request} if isinstance(request, str) else request for request in requests]
        arguments = map(json.dumps, [options or {}, {"RETRY_TIMES": 0} | settings, requests])
        finished = finish(start("tests.support.downloads", *arguments, cwd=ROOT, env=env or {}))
        assert "s3cret" not in finished.log
        return json.loads(finished.stdout)

    return run


@pytest.fixture
def wire():
    started = []

    def make(answers=None, tls=None):
        started.append(Wire(answers, tls))
        return started[-1]

    yield make
    for server in started:
        server.shutdown()
        server.server_close()


@pytest.fixture
def authority(tmp_path):
    made = trustme.CA()
    made.file = str(tmp_path / "ca.pem")
    made.cert_pem.write_to_path(made.file)
    return made


@pytest.fixture
def tls(authority):
    def context(certificate=None):
        made = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        (certificate or authority.issue_cert("127.0.0.1", "site.invalid")).configure_cert(made)
        return made

    return context
