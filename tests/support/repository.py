"""Real git repositories."""

from pathlib import Path

from tests.support.tools import run


class Repository:
    def __init__(self, folder="."):
        self.path = Path(folder).resolve()
        self.path.mkdir(parents=True, exist_ok=True)
        self.git("init", "--quiet", "--initial-branch=main")

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        return run("git", *identity, *arguments, cwd=self.path).stdout.strip()

    def commit(self, subject="A change", tag=None):
        self.git("commit", "--quiet", "--allow-empty", "--message", subject)
        if tag:
            self.git("tag", tag)
        return self.head

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")
