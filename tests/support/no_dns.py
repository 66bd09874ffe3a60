"""A resolver that knows no host, and asks nobody."""

from scrapy.resolver import CachingThreadedResolver
from twisted.internet import defer, error


class Resolver(CachingThreadedResolver):
    def getHostByName(self, name, timeout=()):
        return defer.fail(error.DNSLookupError(name))
