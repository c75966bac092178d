"""A repository on a real Gitea server, for tests to look at and to change by hand."""

import base64
from dataclasses import replace
from urllib.parse import quote

import requests

from tests.support.gitea import USER


class GiteaRepository:
    """`pkg` reaches it through `proxy`. The methods here go to the server directly.

    The tests' sample builds have made-up commit hashes. The repository gets a real commit for each, and the proxy
    exchanges the two hashes in both directions.
    """

    def __init__(self, server, proxy, name, commits, settings):
        self.server, self.proxy, self.name = server, proxy, name
        self.url = f"{proxy.origin}{server.folder}/{USER}/{name}"
        self.to = (f"gitea:{self.url}",)
        self.api("POST", "/user/repos", json={"name": name, "auto_init": True, **settings})
        self.first_commit = self.api("GET", "branches/main")["commit"]["id"]
        self.real = {each: self.commit() if number else self.first_commit for number, each in enumerate(commits)}
        proxy.interfere(self._exchange_hashes)

    def _exchange_hashes(self, request, usual):
        target, body = request.target.removeprefix(self.server.folder), request.body
        for made_up, real in self.real.items():
            target, body = target.replace(made_up, real), body.replace(made_up.encode(), real.encode())
        answer = usual(replace(request, target=target, body=body))
        for made_up, real in self.real.items():
            answer.body = answer.body.replace(real.encode(), made_up.encode())
        return answer

    def api(self, method, path, **options):
        full = path if path.startswith("/") else f"/repos/{USER}/{self.name}/{path}".rstrip("/")
        response = self._request(method, f"/api/v1{full}", **options)
        return response.json() if response.content else None

    def commit(self):
        name = f"{len(self.api('GET', 'contents'))}.txt"
        return self.api("POST", f"contents/{name}", json={"content": base64.b64encode(b"x").decode()})["commit"]["sha"]

    def tags(self):
        made_up = {real: each for each, real in self.real.items()}
        commits = {each["name"]: each["commit"]["sha"] for each in self.api("GET", "tags")}
        return {name: made_up.get(commit, commit) for name, commit in commits.items()}

    def releases(self):
        return self.api("GET", "releases")

    def release(self, tag):
        return next((each for each in self.releases() if each["tag_name"] == tag), None)

    def add_release(self, tag, files=None, **fields):
        target = self.real.get(fields.get("target_commitish"), self.first_commit)
        self.api("POST", "releases", json={**fields, "tag_name": tag, "target_commitish": target})
        for name, content in (files or {}).items():
            self.attach(tag, name, content)

    def names(self, tag):
        """Sorted, and twice if two attachments have one."""
        return sorted(each["name"] for each in self._attachments(tag))

    def files(self, tag):
        """As they are served to users. No two may have one name."""
        names = self.names(tag)
        assert len(names) == len(set(names))
        folder = f"/{USER}/{self.name}/releases/download/{quote(tag, safe='')}"
        return {name: self._request("GET", f"{folder}/{quote(name)}").content for name in names}

    def attach(self, tag, name, content):
        self.api("POST", f"releases/{self.release(tag)['id']}/assets", params={"name": name}, data=content)

    def put(self, tag, name, content):
        self.delete(tag, name)
        self.attach(tag, name, content)

    def delete(self, tag, name):
        for attachment in (each for each in self._attachments(tag) if each["name"] == name):
            self.api("DELETE", f"releases/{self.release(tag)['id']}/assets/{attachment['id']}")

    def _attachments(self, tag):
        return release["assets"] if (release := self.release(tag)) else []

    def _request(self, method, path, **options):
        headers = {"Authorization": f"token {self.server.token}"}
        response = requests.request(method, self.server.origin + path, headers=headers, timeout=120, **options)
        assert response.ok, response.text
        return response
