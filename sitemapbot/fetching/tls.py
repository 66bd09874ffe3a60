"""HTTPS that trusts the certificates in `ca_file`."""

import re
from pathlib import Path

from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler
from scrapy.crawler import Crawler
from twisted.internet.ssl import Certificate, trustRootFromCertificates
from twisted.web.client import BrowserLikePolicyForHTTPS

CA_FILE_SETTING = "SITEMAPBOT_CA_FILE"

_PEM = re.compile(rb"-----BEGIN CERTIFICATE-----.+?-----END CERTIFICATE-----", re.S)


class CaFileDownloadHandler(HTTP11DownloadHandler):
    """Scrapy has no setting for whom to trust."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        pems = _PEM.findall(Path(crawler.settings[CA_FILE_SETTING]).read_bytes())
        trusted = trustRootFromCertificates([Certificate.loadPEM(pem) for pem in pems])
        self._contextFactory = BrowserLikePolicyForHTTPS(trusted)  # type: ignore[assignment]  # a zope interface
