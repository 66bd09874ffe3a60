"""Resolvers that ask nobody."""

from scrapy.resolver import CachingThreadedResolver
from twisted.internet import defer, error


class Resolver(CachingThreadedResolver):
    answers = 0

    def getHostByName(self, name, timeout=()):
        self.answers -= 1
        return defer.succeed("127.0.0.1") if self.answers >= 0 else defer.fail(error.DNSLookupError(name))


class LoopbackOnce(Resolver):
    answers = 1


class Loopback(Resolver):
    answers = 1000
