"""A stand-in for the Central Portal's Publisher API, as Sonatype's manual and OpenAPI description give it.

A deployment moves on by one state each time that its status is asked for.
"""

import base64
import hashlib
import io
import json
import re
import uuid
import zipfile
from dataclasses import dataclass, field
from email import message_from_bytes
from urllib.parse import parse_qsl, urlsplit

from tests.destinations.loopback import Answer

USER, PASSWORD = "token-user", "portal-pass-word"
API = "/api/v1/publisher"
_TOKEN = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()


@dataclass
class Deployment:
    name: str
    is_automatic: bool
    files: dict = field(repr=False)
    state: str = "PENDING"
    errors: dict = field(default_factory=dict)
    id: str = field(default_factory=lambda: str(uuid.uuid4()))

    @property
    def folders(self):
        return sorted({path.rpartition("/")[0] for path in self.files})

    @property
    def summary(self):
        return {"deploymentId": self.id, "deploymentName": self.name, "deploymentState": self.state}


class Portal:
    """Answers the requests of a `loopback.server`."""

    def __init__(self, *, lists_deployments=True):
        self.deployments = {}
        self.central = {}
        """The published files, by path."""
        self.namespaces = {"org.example"}
        self.lists_deployments = lists_deployments
        """That request is in the OpenAPI description, but not in the manual."""
        self.stops_at = None
        """A state that no deployment leaves."""

    @property
    def states(self):
        return [deployment.state for deployment in self.deployments.values()]

    def __call__(self, request):
        if request.headers.get("Authorization") != f"Bearer {_TOKEN}":
            return _json({"error": {"message": "Invalid token"}}, 401)
        query = dict(parse_qsl(urlsplit(request.target).query))
        match request.method, request.path.removeprefix(API).split("/")[1:] if request.path.startswith(API) else []:
            case "POST", ["upload"]:
                return self._upload(request, query)
            case "POST", ["status"] if deployment := self.deployments.get(query.get("id")):
                self._advance(deployment)
                errors = {"errors": deployment.errors} if deployment.errors else {}
                return _json(deployment.summary | {"purls": list(map(_purl, deployment.folders))} | errors)
            case "GET", ["published"]:
                folder = "/".join([*query["namespace"].split("."), query["name"], query["version"]])
                return _json({"published": self._has(folder)})
            case "GET", ["deployments"] if self.lists_deployments:
                return _json({"deployments": [each.summary for each in reversed(self.deployments.values())]})
            case method, ["deployment", identifier, *rest] if identifier in self.deployments:
                return self._act(self.deployments[identifier], method, rest)
        return Answer(404)

    def _upload(self, request, query):
        form = message_from_bytes(f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode() + request.body)
        [part] = form.get_payload()
        is_bundle = part.get_param("name", header="Content-Disposition") == "bundle" and part.get_filename()
        if not is_bundle or part.get_content_type() != "application/octet-stream":
            return Answer(400, b"no part named bundle")
        with zipfile.ZipFile(io.BytesIO(part.get_payload(decode=True))) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
        deployment = Deployment(
            query.get("name", part.get_filename()), query.get("publishingType") == "AUTOMATIC", files
        )
        self.deployments[deployment.id] = deployment
        return Answer(201, deployment.id.encode(), {"Content-Type": "text/plain;charset=UTF-8"})

    def _act(self, deployment, method, rest):
        match method, rest, deployment.state:
            case "POST", [], "VALIDATED":
                deployment.state = "PUBLISHING"
                return Answer(204)
            case "DELETE", [], "VALIDATED" | "FAILED":
                del self.deployments[deployment.id]
                return Answer(204)
            case "GET", ["download", *path], "VALIDATED" if "/".join(path) in deployment.files:
                return Answer(200, deployment.files["/".join(path)])
        return Answer(404 if rest else 400)

    def _advance(self, deployment):
        match deployment.state if deployment.state != self.stops_at else None:
            case "PENDING":
                deployment.state = "VALIDATING"
            case "VALIDATING":
                found = {_purl(folder): list(self._errors(deployment, folder)) for folder in deployment.folders}
                deployment.errors = {purl: errors for purl, errors in found.items() if errors}
                passed = "PUBLISHING" if deployment.is_automatic else "VALIDATED"
                deployment.state = "FAILED" if deployment.errors else passed
            case "PUBLISHING":
                self.central |= deployment.files
                deployment.state = "PUBLISHED"

    def _errors(self, deployment, folder):
        if not any(folder.startswith(f"{each.replace('.', '/')}/") for each in self.namespaces):
            yield "The namespace is not verified"
        if self._has(folder):
            yield "This version is published already"
        files = {path: content for path, content in deployment.files.items() if path.startswith(f"{folder}/")}
        if not any(path.endswith(".pom") for path in files):
            yield "There is no POM"
        for path in (each for each in files if not re.search(r"\.(asc|md5|sha1)$", each)):
            if f"{path}.asc" not in files:
                yield f"{path} is not signed"
            for name in ("md5", "sha1"):
                if files.get(f"{path}.{name}") != hashlib.new(name, files[path]).hexdigest().encode():
                    yield f"{path} has no valid {name} checksum"

    def _has(self, folder):
        return any(path.startswith(f"{folder}/") for path in self.central)


def _purl(folder):
    *group, name, version = folder.split("/")
    return f"pkg:maven/{'.'.join(group)}/{name}@{version}"


def _json(value, status=200):
    return Answer(status, json.dumps(value).encode(), {"Content-Type": "application/json"})
