"""A real nginx on a loopback port."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest

from tests.support.crawls import wait_until

_CONFIG = """
daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
http {
  access_log off; client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
  server { SERVER }
}
"""


@contextmanager
def running_nginx(folder, server):
    """`server` is that block's text, with PORT for the port, which it yields."""
    program = shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if not program and not os.environ.get("CI"):
        pytest.skip("nginx is not installed")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "nginx.conf").write_text(_CONFIG.replace("SERVER", server.replace("PORT", str(port))))
    with subprocess.Popen([program, "-e", "stderr", "-p", folder, "-c", "nginx.conf"]) as process:
        try:
            wait_until((folder / "nginx.pid").exists, process)
            yield port
        finally:
            process.kill()
