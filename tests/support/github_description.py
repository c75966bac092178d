"""GitHub's own OpenAPI description, which routes the stand-in's requests and judges both them and its answers."""

import functools
import json
import re
from urllib.parse import unquote

import msgspec

from tests.support.fast import needs
from tests.support.tools import NODE_MODULES, missing

_FILE = NODE_MODULES / "@octokit" / "openapi" / "generated" / "api.github.com.json"
_REPOSITORY = "/repos/{owner}/{repo}"
_SERVED = re.compile(r"|/(releases|immutable-releases|git/(refs?|tags|commits))(/.*)?")
_BLANKS = {"string": "", "integer": 0, "boolean": False, "array": []}


@functools.cache
def _description():
    needs("GitHub's API description")
    if not _FILE.exists():
        missing("@octokit/openapi")
    whole = msgspec.json.decode(_FILE.read_bytes())

    def inlined(node):
        """As JSON Schema, which has neither OpenAPI's references nor its `nullable`."""
        if isinstance(node, list):
            return [inlined(item) for item in node]
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            return inlined(functools.reduce(dict.get, node["$ref"].split("/")[1:], whole))
        node = {key: inlined(value) for key, value in node.items() if key != "examples"}
        return {"anyOf": [{"type": "null"}, node]} if node.get("nullable") is True else node

    paths = {
        path: inlined(item)
        for path, item in whole["paths"].items()
        if path.startswith(_REPOSITORY) and _SERVED.fullmatch(path.removeprefix(_REPOSITORY))
    }
    errors = {name: inlined(whole["components"]["schemas"][name]) for name in ("basic-error", "validation-error")}
    return paths, errors


def _validator():
    """Importing jsonschema takes seconds, which only the tests that use the stand-in should pay."""
    from jsonschema import Draft4Validator

    return Draft4Validator


@functools.cache
def operations():
    """Those with fewer variables first: `releases/latest` is no release's id."""
    paths = sorted(_description()[0].items(), key=lambda item: item[0].count("{"))
    _validator()  # Import it now, so that the first request is not delayed.
    return [Operation(method.upper(), path, details) for path, item in paths for method, details in item.items()]


def route(method, path):
    """The operation, and the values of its path's variables. None for a request that GitHub does not know."""
    for operation in operations():
        if operation.method == method and (match := operation.pattern.fullmatch(path)):
            values = {name: unquote(value) for name, value in match.groupdict().items()}
            return operation, {name: int(value) if name.endswith("_id") else value for name, value in values.items()}
    return None, {}


class Operation:
    def __init__(self, method, path, details):
        self.method = method
        self.name = re.sub("[/-]", "_", details["operationId"]).removeprefix("repos_")
        path = re.sub(r"\{(\w+_id)\}", r"(?P<\1>\\d+)", path.replace("{ref}", "(?P<ref>.+)"))
        self.pattern = re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", path))
        self._details = details
        self._verdicts = {}

    def request_problems(self, query, fields):
        known = {each["name"]: each for each in self._details.get("parameters", []) if each["in"] == "query"}
        yield from (f"unknown parameter {name}" for name in query.keys() - known.keys())
        yield from (
            f"no parameter {name}" for name, each in known.items() if each.get("required") and name not in query
        )
        if schema := _json_schema(self._details.get("requestBody", {})):
            # The description tolerates members that it does not know, which would let a misspelt one pass.
            yield from _problems(schema | {"additionalProperties": False}, fields)
        elif fields is not None:
            yield "a body where none belongs"

    def completed(self, status, document):
        """With blanks for the required members that mean nothing to a release."""
        schema = _json_schema(self._details["responses"].get(str(status), {}))
        return _completed(schema, document) if schema and status < 300 else document

    def answer_problems(self, status, document):
        if (key := (status, json.dumps(document))) not in self._verdicts:
            self._verdicts[key] = list(self._answer_problems(status, document))
        return self._verdicts[key]

    def _answer_problems(self, status, document):
        described = self._details["responses"].get(str(status))
        if described is None and status < 400:
            yield f"{status} is not among its answers"
        elif schema := _json_schema(described or {}):
            yield from _problems(schema, document)
        elif status >= 400:  # Any operation can fail in ways that are not listed for it.
            yield from _problems(_description()[1]["validation-error" if status == 422 else "basic-error"], document)


def _json_schema(part):
    return part.get("content", {}).get("application/json", {}).get("schema")


def _problems(schema, document):
    return [f"{error.json_path}: {error.message}" for error in _validator()(schema).iter_errors(document)]


def _completed(schema, value):
    schema = schema["anyOf"][1] if "anyOf" in schema else schema
    if isinstance(value, list):
        return [_completed(schema["items"], item) for item in value]
    if not isinstance(value, dict):
        return value
    members = schema["properties"]
    blanks = {name: _blank(members[name]) for name in schema.get("required", []) if name not in value}
    # A member that the description lacks is a KeyError here.
    return blanks | {name: _completed(members[name], member) for name, member in value.items()}


def _blank(schema):
    if "anyOf" in schema:
        return None
    return _completed(schema, {}) if schema["type"] == "object" else _BLANKS[schema["type"]]
