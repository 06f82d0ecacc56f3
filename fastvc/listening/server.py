"""Serving a test to listeners."""

import ipaddress
import logging
import socket
from collections.abc import Callable

from fastvc.errors import InputError, check_whole, import_extra
from fastvc.io.atomic import PathLike
from fastvc.listening.web import MAX_REQUEST_BYTES, make_app

_MAX_CONNECTIONS = 500  # a browser holds up to six; with waitress's 100, a class would wait
_IDLE_S = 30


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, check_whole("the port", port, 0, 65535)), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise InputError(
            f"cannot serve on {host}, port {port} ({cause}); give another --host or --port"
        ) from None


def _url(address: str, port: int) -> str:
    host = socket.gethostname() if ipaddress.ip_address(address).is_unspecified else address
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def serve(
    folder: PathLike,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    on_ready: Callable[[str], object] = print,
) -> None:
    """Serve the test until Ctrl-C. `on_ready` gets its URL. Port 0 takes any free port."""
    waitress, app = import_extra("waitress", "listen"), make_app(folder)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns of every short wait
    with _listen(host or "127.0.0.1", port) as listening:  # to a socket, "" is every network
        server = waitress.create_server(
            app,
            sockets=[listening],
            connection_limit=_MAX_CONNECTIONS,
            channel_timeout=_IDLE_S,
            asyncore_use_poll=True,
            max_request_body_size=4 * MAX_REQUEST_BYTES,  # below this, the app explains its limit
        )
        on_ready(_url(*listening.getsockname()[:2]))
        server.run()
