"""The token for each package: `NPM_TOKEN`, or one that trusted publishing gives in exchange for the job's identity."""

import os
import time
from urllib.parse import urlsplit

import requests

from packager.core.errors import PkgError
from packager.core.secrets import conceal, secret
from packager.publish.retrying import RetryPolicy
from packager.publish.web import Web, bearer_credentials, origin, public_url, response_error

MISSING = "there is no credential: set NPM_TOKEN or, for trusted publishing, give the job `id-token: write`"
_REFUSALS = (400, 401, 403, 404, 405)
_FRESH_SECONDS = 300
"""An exchanged token is short-lived, and uploads to other destinations may take long, so an older one is replaced."""


class NotTrustedError(PkgError):
    """The registry gives this job no token for a package."""


class Credentials:
    def __init__(self, retry_policy: RetryPolicy) -> None:
        self.token = secret("NPM_TOKEN")
        self._identity = secret("NPM_ID_TOKEN")
        self._actions_url = os.environ.get("ACTIONS_ID_TOKEN_REQUEST_URL", "").strip()
        self._actions_token = secret("ACTIONS_ID_TOKEN_REQUEST_TOKEN")
        self._retry_policy = retry_policy
        self._exchanged: dict[str, tuple[str, float]] = {}
        """By escaped package name, with the time of the exchange."""

    @property
    def are_set(self) -> bool:
        return bool(self.token or self._identity or (self._actions_url and self._actions_token))

    def for_reading(self, registry: str, escaped_name: str) -> str | None:
        """None with trusted publishing, until the package's token has been asked for."""
        return self.for_writing(registry, escaped_name) if escaped_name in self._exchanged else self.token

    def for_writing(self, registry: str, escaped_name: str) -> str:
        if self.token:
            return self.token
        known = self._exchanged.get(escaped_name)
        if not known or time.monotonic() - known[1] >= _FRESH_SECONDS:
            known = self._exchanged[escaped_name] = self._exchange(registry, escaped_name), time.monotonic()
        return known[0]

    def _exchange(self, registry: str, escaped_name: str) -> str:
        # As in npm, the path starts at the host even if the registry is below a folder.
        url = f"{origin(registry)}/-/npm/v1/oidc/token/exchange/package/{escaped_name}"
        web = Web(url, bearer_credentials(self._identity or self._identity_from_actions(registry)), self._retry_policy)
        response = web.request("POST", url, expect=_REFUSALS)
        if not response.ok:
            error = response_error(f"POST {url}", response.status_code, response.headers, response.text)
            raise NotTrustedError(
                f"the registry does not trust this job to publish {escaped_name.replace('%2f', '/')}",
                details=[error.message, *error.details],
                hint="name this workflow as the package's trusted publisher; a package's first version needs NPM_TOKEN",
            )
        return _token_in(response, "token")

    def _identity_from_actions(self, registry: str) -> str:
        assert self._actions_token
        web = Web(self._actions_url, bearer_credentials(self._actions_token), self._retry_policy)
        audience = {"audience": f"npm:{urlsplit(registry).hostname}"}
        return _token_in(web.request("GET", self._actions_url, params=audience), "value")


def _token_in(response: requests.Response, member: str) -> str:
    try:
        return conceal(response.json()[member])
    except (ValueError, LookupError, TypeError, AttributeError):
        message = f"{public_url(response.url)} answered without a token"
        raise PkgError(message, hint="set NPM_TOKEN if the registry has no trusted publishing") from None
