"""A site on loopback that records what it is asked."""

import threading
import time
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.pages import reply_to


@dataclass
class Request:
    path: str
    headers: dict
    at: float = 0
    status: int = 0
    in_flight: int = 0
    sent: int = 0
    body: bytes = b""


def held(route, until):
    """The route, with its answers kept back until the condition holds."""
    return lambda request: replace(reply_to(request, {"*": route}), held_until=until)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        site = self.server
        with site.lock:
            site.in_flight += 1
            request = Request(self.requestline.split()[1], self.headers, time.monotonic(), in_flight=site.in_flight)
            request.body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            site.requests.append(request)
            reply = reply_to(request, site.routes)
            request.status = reply.status
        time.sleep(reply.delay)
        while reply.held_until and not reply.held_until() and time.monotonic() < request.at + 120:
            time.sleep(0.01)
        with site.lock:
            site.in_flight -= 1
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        self.send_response(reply.status)
        for name, values in ({"Content-Length": str(len(body))} | reply.headers).items():
            for value in values if isinstance(values, list) else [values]:
                self.send_header(name, value)
        self.end_headers()
        for start in range(0, len(body), 65536):
            request.sent += self.wfile.write(body[start : start + 65536])

    do_POST = do_GET


class LoopbackSite(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, host="127.0.0.1", tls=None):
        super().__init__((host, 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.origin = f"{'https' if tls else 'http'}://{host}:{self.server_port}"
        self.routes = {}
        self.requests = []
        self.in_flight = 0
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, *_):
        """The crawler hangs up on purpose."""

    def stop(self):
        self.shutdown()
        self.server_close()

    @property
    def paths(self):
        return [request.path for request in self.requests]
