"""An HTTP proxy on loopback, in front of one server, that fails as it is told to."""

import http.client
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    path: str
    headers: dict[str, str]
    body: bytes


# A fault is a status to answer with, or one of these. None passes the request on.
CUT = "cuts the connection before the server has the request"
LOSE_ANSWER = "cuts it after the server has answered"
HANG = "never answers"
Fault = int | str | None


class Proxy(ThreadingHTTPServer):
    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.servers_port = port
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.fault_for: Callable[[Request], Fault] = lambda _: None
        self.seen: list[Request] = []
        self.closing = threading.Event()


class _Handler(BaseHTTPRequestHandler):
    server: Proxy

    def relay(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.path, dict(self.headers), body)
        fault = self.server.fault_for(request)
        self.server.seen.append(request)
        if fault == HANG:
            self.server.closing.wait()
        elif isinstance(fault, int):
            self.answer(fault, b"")
        elif fault != CUT:
            with closing(http.client.HTTPConnection("127.0.0.1", self.server.servers_port)) as link:
                link.request(self.command, self.path, body, request.headers)
                response = link.getresponse()
                content = response.read()
            if fault != LOSE_ANSWER:
                self.answer(response.status, content)

    do_GET = do_POST = do_PUT = relay

    def answer(self, status: int, content: bytes) -> None:
        self.send_response_only(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)


@contextmanager
def proxy_to(port: int) -> Iterator[Proxy]:
    with Proxy(port) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.05]).start()
        try:
            yield proxy
        finally:
            proxy.closing.set()
            proxy.shutdown()
