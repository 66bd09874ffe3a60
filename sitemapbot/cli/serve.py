"""`sitemapbot serve`."""

import logging
import re
import socket
from importlib.util import find_spec
from ipaddress import ip_address, ip_network

import click

from sitemapbot.cli.flags import max_age_flag
from sitemapbot.cli.stores import status_reader
from sitemapbot.errors import Code, OptionsError, SitemapError
from sitemapbot.fetch.curl.private import Network
from sitemapbot.installation import needs_extra
from sitemapbot.reports import times

_ALL = "all"
_TOKEN_VARIABLE = "SITEMAPBOT_TOKEN"
_MAKE_A_TOKEN = f"Set {_TOKEN_VARIABLE} to 16 or more random letters and digits."


def _networks(typed: tuple[str, ...]) -> tuple[Network, ...] | None:
    try:
        return None if _ALL in typed else tuple(ip_network(network, strict=False) for network in typed)
    except ValueError:
        raise OptionsError("--allow-private takes an address or a network, such as 10.1.0.0/16.") from None


def _listen(host: str, port: int, has_token: bool) -> socket.socket:
    try:
        family, *_, address = min(socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM))
        if not has_token and not ip_address(address[0]).is_loopback:
            raise OptionsError(f"Other machines can reach {host}, so the server needs a token. {_MAKE_A_TOKEN}")
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", "not a host name")).partition(" (while")[0]
        what = f"Cannot listen on {host} port {port}: {cause}. Choose another --host or --port."
        raise SitemapError(what, code=Code.SERVER) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@click.command(context_settings={"show_default": True})
@click.option("--host", default="127.0.0.1", metavar="ADDRESS", help="Where to listen. Beyond loopback, set a token.")
@click.option("--port", default=3009, type=click.IntRange(0, 65535), metavar="N", help="0 takes any free port.")
@click.option("--token", envvar=_TOKEN_VARIABLE, help=f"What a client must send to crawl. Or set {_TOKEN_VARIABLE}.")
@click.option(
    "--allow-private",
    metavar="[NETWORK]",
    is_flag=False,
    flag_value=_ALL,
    multiple=True,
    help="With a token, private addresses are not crawled. This allows them all, or one network. Can be repeated.",
)
@click.option("--max-crawls", default=4, type=click.IntRange(1), metavar="N", help="The most crawls at once.")
@click.option("--max-pages", default=200_000, type=click.IntRange(1), metavar="N", help="The most pages of a crawl.")
@click.option(
    "--max-seconds", default=6 * 3600, type=click.IntRange(1), metavar="N", help="Stop a crawl after this long."
)
@click.option("--state", metavar="FOLDER|URL", help="Also serve read-only pages of the sites in this state, at /sites.")
@click.option("--config", metavar="FILE", help="The same, for the sites of this config.")
@max_age_flag
def serve(
    host: str,
    port: int,
    token: str | None,
    allow_private: tuple[str, ...],
    state: str | None,
    config: str | None,
    max_age: str | None,
    **limits: int,
) -> None:
    """Serve a web page and an HTTP API that make sitemaps."""
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise SitemapError(f"The web page {needs_extra('web')}", code=Code.NOT_INSTALLED)
    if token is not None and not re.fullmatch(r"[!-~]{16,}", token):
        raise OptionsError(f"The token is too short, or is not plain ASCII. {_MAKE_A_TOKEN}")
    networks = _networks(allow_private) if token or allow_private else None
    read_statuses = None
    if state or config:
        flags, oldest = {"state": state, "config": config}, times.max_age(max_age)
        status_reader(flags, oldest)  # a mistake is told at once
        read_statuses = lambda: status_reader(flags, oldest)[1]()  # noqa: E731 - the config may be edited meanwhile
    from sitemapbot.web import server
    from sitemapbot.web.policy import Policy

    with _listen(host, port, bool(token)) as listener:
        address, port = listener.getsockname()[:2]
        url = f"http://{f'[{address}]' if ':' in address else address}:{port}/"
        logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
        policy = Policy(token=token, allowed_networks=networks, **limits)
        ready = f"Serving on {url} (Ctrl-C stops it)" + (f"\nThe sites are at {url}sites" if read_statuses else "")
        server.run(listener, policy, read_statuses, lambda: click.echo(ready, err=True))
