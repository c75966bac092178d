"""A stand-in for GitHub's releases on loopback, held to GitHub's own OpenAPI description. Assets are kept on disk.

    with GitHub() as github:
        pkg("release", "--prerelease", env=github.environment)
        (release,) = github.repository.releases
        assert release.read("SHA256SUMS") and not release.draft

Leaving the block fails if a request or an answer broke the description. `github.requests` lists what was asked, and
`github.interfere` injects faults. `python -m tests.support.github` prints the environment as one line of JSON, and
serves until its standard input is closed.
"""

import json
import re
import shutil
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.support.github_description import operations, route
from tests.support.github_repository import Answer, GitHubRepository, Refusal

TOKEN = "ghs_StandIn0Token0That0Must0Never0Be0Shown"
UPLOAD = "upload_release_asset"


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: Message
    length: int
    pieces: Iterator[bytes]
    operation: str | None = None
    """Such as `create_release`: a method of `GitHubRepository`."""
    fields: dict | None = None

    @property
    def token(self):
        return self.headers.get("Authorization", "").partition(" ")[2]


class GitHub:
    def __init__(self, *, enterprise=False):
        operations()
        self._api, self._uploads = ("/api/v3", "/api/uploads") if enterprise else ("", "/uploads")
        self._folder = Path(tempfile.mkdtemp(prefix="github-"))
        self._servers = [_Server(self._serve_api), _Server(self._serve_storage)]
        self.address, self.storage = (f"http://127.0.0.1:{server.server_port}" for server in self._servers)
        self.violations = []
        self.reset()

    def reset(self):
        """Start again with an empty repository."""
        folder = Path(tempfile.mkdtemp(dir=self._folder))
        self.repository = GitHubRepository(folder, self.address, self.address + self._uploads, self.storage)
        self.requests = []
        self.storage_requests = []
        """Those to the second server, to which downloads are redirected."""
        self.interfere = lambda request, act: act()
        """Gives the `Answer` to a request, or None to drop the connection. `act()` does what GitHub would."""
        self.interfere_with_storage = lambda request, act: act()
        """The same for the second server. An answer whose `Content-Length` is too large is cut off."""

    @property
    def environment(self):
        api = self.address + self._api
        return {"GITHUB_API_URL": api, "GITHUB_REPOSITORY": self.repository.name, "GITHUB_TOKEN": TOKEN}

    @property
    def writes(self):
        return [request for request in self.requests if request.method != "GET"]

    @property
    def uploaded(self):
        return [request.query["name"] for request in self.requests if request.operation == UPLOAD]

    def __enter__(self):
        for server in self._servers:
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        for server in self._servers:
            server.shutdown()
            server.server_close()
        shutil.rmtree(self._folder, ignore_errors=True)
        assert not self.violations, "\n".join(self.violations)

    def _serve_api(self, request):
        if request.path.startswith(downloads := f"/{self.repository.name}/releases/download/"):
            return self._serve_public_address(*unquote(request.path.removeprefix(downloads)).rsplit("/", 1))
        prefix = self._uploads if request.path.startswith(self._uploads) else self._api
        operation, variables = route(request.method, request.path.removeprefix(prefix))
        if not operation or not request.path.startswith(prefix) or (operation.name == UPLOAD) != (prefix != self._api):
            self.violations.append(f"GitHub has no {request.method} {request.path}")
            return Refusal(404, "Not Found").answer
        request.operation = operation.name
        if operation.name != UPLOAD and request.length:
            request.fields = json.loads(b"".join(request.pieces))
        self._note(request, operation.request_problems(request.query, request.fields))
        self.requests.append(request)
        repository = self.repository
        return self.interfere(request, lambda: self._act(repository, request, operation, variables))

    def _act(self, repository, request, operation, variables):
        variables, limit_headers = dict(variables), {}
        try:
            with repository.lock:
                limit_headers = repository.count_request()
            if request.token != TOKEN and (request.token or request.method != "GET"):
                raise Refusal(401, "Bad credentials")
            if f"{variables.pop('owner')}/{variables.pop('repo')}" != repository.name:
                raise Refusal(404, "Not Found")
            if request.method != "GET" and not repository.may_push:
                raise Refusal(403, "Resource not accessible by integration")
            with nullcontext() if operation.name == UPLOAD else repository.lock:
                answer = getattr(repository, operation.name)(request, **variables)
        except Refusal as refusal:
            answer = refusal.answer
        answer.headers |= limit_headers
        answer.body = operation.completed(answer.status, answer.body)
        # GitHub's documentation tells of the state `starter`, and its description does not.
        described = json.loads(json.dumps(answer.body).replace('"state": "starter"', '"state": "open"'))
        self._note(request, operation.answer_problems(answer.status, described))
        return answer

    def _serve_public_address(self, tag, name):
        """An asset's `browser_download_url`, which is outside the API and its rate limit."""
        with self.repository.lock:
            for release in (each for each in self.repository.releases if each.tag_name == tag and not each.draft):
                for asset in (each for each in release.assets if each.name == name):
                    return Answer(302, headers={"Location": f"{self.storage}/{asset.id}?signature=short-lived"})
        return Answer(404, b"Not Found")

    def _serve_storage(self, request):
        self.storage_requests.append(request)
        return self.interfere_with_storage(request, lambda: self._read_blob(request))

    def _read_blob(self, request):
        try:
            with self.repository.lock:
                path = self.repository.asset(int(request.path[1:]))[1].path
        except (Refusal, ValueError):
            return Answer(404, b"no such blob")
        if not (wanted := re.fullmatch(r"bytes=(\d+)-", request.headers.get("Range", ""))):
            return Answer(200, path)
        start, size = int(wanted[1]), path.stat().st_size
        if start >= size:
            return Answer(416, b"")
        return Answer(206, path.read_bytes()[start:], {"Content-Range": f"bytes {start}-{size - 1}/{size}"})

    def _note(self, request, problems):
        self.violations += [f"{request.method} {request.path}: {problem}" for problem in problems]


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, serve):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.serve = serve


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # Clients are killed, and give up.
            super().handle()

    def log_message(self, *arguments):
        pass

    def _respond(self):
        url, length = urlsplit(self.path), int(self.headers.get("Content-Length", 0))
        pieces = self._pieces(length)
        answer = self.server.serve(
            Request(self.command, url.path, dict(parse_qsl(url.query)), self.headers, length, pieces)
        )
        if answer is None:
            self.close_connection = True
            return
        for _ in pieces:
            pass
        body = answer.body if isinstance(answer.body, bytes | Path | None) else json.dumps(answer.body).encode()
        size = body.stat().st_size if isinstance(body, Path) else len(body or b"")
        self.send_response(answer.status)
        for name, value in ({"Content-Type": "application/json", "Content-Length": size} | answer.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        if isinstance(body, Path):
            with body.open("rb") as file:
                shutil.copyfileobj(file, self.wfile)
        elif body:
            self.wfile.write(body)
        self.close_connection |= answer.headers.get("Content-Length", size) != size

    def _pieces(self, left):
        while left:
            if not (piece := self.rfile.read(min(left, 2**20))):
                raise ConnectionResetError
            left -= len(piece)
            yield piece

    do_GET = do_POST = do_PATCH = do_DELETE = _respond  # noqa: N815


if __name__ == "__main__":
    with GitHub() as github:
        print(json.dumps(github.environment), flush=True)
        sys.stdin.read()
