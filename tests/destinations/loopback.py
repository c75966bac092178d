"""Small servers of the tests' own: a proxy that goes wrong on purpose, and a web server that takes PUT."""

import http.client
import ssl
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


@dataclass
class Request:
    method: str
    target: str
    headers: dict
    body: bytes = field(repr=False)

    @property
    def path(self):
        return unquote(urlsplit(self.target).path)

    @property
    def writes(self):
        return self.method not in ("GET", "HEAD")


@dataclass
class Answer:
    status: int
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    cut: bool = False
    """The connection ends before the body does."""


HANG_UP = object()
STALL = object()
"""Say nothing until the client gives up."""


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, dict(self.headers), body)
        self.server.requests.append(request)
        answer = self.server.answer(request)
        with suppress(OSError):
            if answer is STALL:
                self.rfile.read()
            elif answer is not HANG_UP:
                self.send_response_only(answer.status)
                for name, value in answer.headers.items():
                    if name.lower() not in ("content-length", "transfer-encoding", "connection", "keep-alive"):
                        self.send_header(name, value)
                stated = [value for name, value in answer.headers.items() if name.lower() == "content-length"]
                self.send_header("Content-Length", stated[0] if stated and self.command == "HEAD" else len(answer.body))
                self.end_headers()
                self.wfile.write(answer.body[: len(answer.body) // 2] if answer.cut else answer.body)

    do_GET = do_HEAD = do_PUT = do_POST = do_PATCH = do_DELETE = serve  # noqa: N815


class Server(ThreadingHTTPServer):
    """`answer` makes an `Answer` of a `Request`, and can be changed at any time."""

    request_queue_size = 64

    def __init__(self, answer, tls):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = answer
        self.requests = []
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            self.socket = context.wrap_socket(self.socket, server_side=True)

    @property
    def writes(self):
        return [request for request in self.requests if request.writes]

    def interfere(self, fault, when=lambda request: True):
        """From now on `fault(request, usual)` answers the requests that `when` picks."""
        usual = self.answer
        self.answer = lambda request: fault(request, usual) if when(request) else usual(request)


@contextmanager
def server(answer, tls=None):
    with Server(answer, tls) as running:
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield running
        finally:
            running.shutdown()


def forwarding(origin):
    """Hand each request to another server on loopback, whose links then lead back to the proxy."""

    def forward(request):
        connection = http.client.HTTPConnection("127.0.0.1", urlsplit(origin).port, timeout=120)
        try:
            connection.request(request.method, request.target, request.body, request.headers)
            response = connection.getresponse()
            body = response.read().replace(origin.encode(), f"http://{request.headers['Host']}".encode())
            return Answer(response.status, body, dict(response.headers))
        finally:
            connection.close()

    return forward


def files_in(folder):
    """Serve a folder and store what is PUT, and no more: the plainest Maven repository or web site."""

    def answer(request):
        path = folder / request.path.lstrip("/")
        if request.method == "PUT":
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(request.body)
            return Answer(201)
        path = path / "index.html" if path.is_dir() else path
        headers = {"Content-Type": "text/html"} if path.suffix == ".html" else {}
        return Answer(200, path.read_bytes(), headers) if path.is_file() else Answer(404)

    return answer


def once_each(picks=lambda request: True):
    """Pick every request that `picks` does, the first time that it is made."""
    seen = {}

    def when(request):
        return picks(request) and seen.setdefault((request.method, request.target), request) is request

    return when


def lose_answer(request, usual):
    usual(request)
    return HANG_UP


def act_and_fail(request, usual):
    usual(request)
    return Answer(502, b"Bad Gateway")


def be_busy(request, usual):
    return Answer(503, b"Busy", {"Retry-After": "0"})


def stall(request, usual):
    return STALL


def cut_answer(request, usual):
    answer = usual(request)
    answer.cut = True
    return answer
