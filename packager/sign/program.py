"""Run a profile's program: without a shell, and never trusting a signature that was not verified."""

import logging
import os
import re
import shutil
import tempfile
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

from packager.core.errors import PkgError
from packager.core.programs import child_environment, require_literal_arguments, run_program
from packager.core.scratch import scratch_folder
from packager.core.secrets import conceal, redact
from packager.core.templates import fill
from packager.model.manifest import file_sha256
from packager.sign.key_text import trimmed
from packager.sign.profile import Command, Profile, Variable, arguments, mentions

log = logging.getLogger(__name__)
_OUTPUT_LINES = 20


@dataclass(frozen=True, slots=True)
class Signer:
    """A profile whose program and environment are there."""

    profile: Profile
    values: Mapping[str, str] = field(repr=False)

    @classmethod
    def ready(cls, profile: Profile, purpose: Literal["sign", "verify"] = "sign") -> Self:
        """Refuse a profile that lacks something. Verifying takes only the variables that its own command names."""
        values = {name: _value(name, variable) for name, variable in profile.environment.items()}
        commands = [profile.sign, profile.verify] if purpose == "sign" else [profile.verify]
        verifying = (*profile.verify, profile.verify_prints, profile.verify_never_prints)
        lacking = []
        for name, variable in profile.environment.items():
            if purpose == "verify" and not mentions(verifying, name):
                continue
            if not values[name] and not variable.optional:
                lacking.append(f"{name} is not set" + (f": {variable.about}" if variable.about else ""))
            elif values[name] and variable.file and not os.path.isfile(values[name]):  # noqa: PTH113
                # The value is not shown: it may be the key itself, put there in place of its file's name.
                lacking.append(f"{name} does not name a file")
        blanks = values | dict.fromkeys(("file", profile.output), "")
        programs = dict.fromkeys(arguments(command, blanks)[0] for command in commands)
        lacking += [f"the program `{name}` is not on PATH" for name in programs if name and not shutil.which(name)]
        if lacking:
            raise PkgError(f"cannot {purpose} with {profile.name}", details=lacking)
        return cls(profile, values)

    @property
    def name(self) -> str:
        return self.profile.name

    @property
    def suffix(self) -> str:
        return self.profile.suffix or ""

    def takes(self, name: str) -> bool:
        return self.profile.takes(name)

    def sign(self, path: Path) -> bytes:
        """A detached signature that has been verified."""
        with scratch_folder() as folder:
            signature = folder / f"signature{self.suffix}"
            self._sign(path, signature)
            self._require_verified(file=path, signature=signature)
            return signature.read_bytes()

    def objection(self, path: Path, signature: Path) -> str | None:
        complaint = self._complaint(file=path, signature=signature)
        return None if complaint is None else ": ".join([f"is refused by {self.name}", *complaint[-1:]])

    def embed(self, copy: Path) -> None:
        """Put a signature into a file that is ours to change, and verify it."""
        before = file_sha256(copy)
        if mentions(self.profile.sign, "signed"):
            with tempfile.TemporaryDirectory(dir=copy.parent) as folder:
                self._sign(copy, signed := Path(folder) / copy.name)
                signed.replace(copy)
        else:
            self._sign(copy, copy)
        self._require_verified(file=copy)
        if file_sha256(copy) == before and self._verifies_anything(copy.name):
            hint = "if the program writes a new file, name that {signed} in the profile"
            raise PkgError(f"{self.name} left {copy.name} as it was", hint=hint)

    def has_signed(self, path: Path) -> bool:
        """Whether a package holds a good signature of this signer's already."""
        return self._complaint(file=path) is None and not self._verifies_anything(path.name)

    def _verifies_anything(self, name: str) -> bool:
        """Some programs succeed on a file that has no signature, and a profile may not know it."""
        with scratch_folder() as folder:
            with zipfile.ZipFile(unsigned := folder / name, "w") as archive:
                archive.writestr("unsigned", "unsigned")
            return self._complaint(file=unsigned) is None

    def _sign(self, path: Path, output: Path) -> None:
        typed = f"{self.values[self.profile.stdin]}\n" if self.profile.stdin else ""
        status, said = self._run(self.profile.sign, {"file": path, self.profile.output: output}, typed)
        if status or not output.is_file():
            outcome = f"it exited with status {status}" if status else "it wrote no file"
            hint = f"check {', '.join(self.values) or 'the profile'}; --debug shows the command"
            raise PkgError(f"{self.name} could not sign {path.name}: {outcome}", details=_tail(said), hint=hint)

    def _require_verified(self, **paths: Path) -> None:
        if (complaint := self._complaint(**paths)) is not None:
            message = f"the signature that {self.name} made of {paths['file'].name} does not verify"
            raise PkgError(message, details=complaint, hint="check that this machine trusts the certificate or key")

    def _complaint(self, **paths: Path) -> list[str] | None:
        status, said = self._run(self.profile.verify, paths)
        if status:
            return _tail(said)
        if self.profile.verify_never_prints and (bad := self._lines_like(self.profile.verify_never_prints, said)):
            return _tail("\n".join(bad))
        if self._lines_like(self.profile.verify_prints, said):
            return None
        expected = redact(fill(self.profile.verify_prints, self.values))
        return [*_tail(said), f"expected a line that begins with: {expected}"]

    def _lines_like(self, beginning: str, output: str) -> list[str]:
        """The lines that begin so, apart from spaces and letter case. `*` is any text."""
        pattern = re.compile(".*".join(re.escape(_squeezed(fill(part, self.values))) for part in beginning.split("*")))
        return [line for line in output.split("\n") if pattern.match(_squeezed(line))]

    def _run(self, command: Command, paths: Mapping[str, Path], typed: str = "") -> tuple[int, str]:
        # A full path cannot be taken for an option.
        values = {**self.values, **{name: str(path.absolute()) for name, path in paths.items()}}
        masks = {name: "***" for name, each in self.profile.environment.items() if each.secret and values[name]}
        log.debug("running %s", " ".join(arguments(command, values | masks)))
        program, *rest = arguments(command, values)
        program = shutil.which(program) or program
        require_literal_arguments(program, rest, paths["file"].name, hint="name the program itself in the profile")
        # The program gets the profile's variables as they were read: trimmed, and with their defaults.
        own = {name: value for name, value in self.values.items() if value or name in os.environ}
        result = run_program(
            [program, *rest], environment=child_environment(own), stdin=os.fsencode(typed), timeout=self.profile.timeout
        )
        if result.status is None:
            hint = "it may be waiting for a PIN; or raise `timeout` in the profile"
            raise PkgError(f"{self.name} did not end within {self.profile.timeout} s", hint=hint)
        return result.status, result.output


def _value(name: str, variable: Variable) -> str:
    # A password gets one attempt only, because each wrong one brings a token nearer to locking.
    given = os.environ.get(name, "")
    return (conceal(trimmed(given)) if variable.secret else given.strip("\ufeff \t\r\n")) or variable.default


def _tail(output: str) -> list[str]:
    return [line.rstrip() for line in redact(output).splitlines() if line.strip()][-_OUTPUT_LINES:]


def _squeezed(text: str) -> str:
    return "".join(text.split()).lower()
