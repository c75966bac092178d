"""The options for connecting to destinations. They have a module of their own, since `pkg check` has them too."""

from dataclasses import dataclass

from packager.core.errors import UsageError
from packager.core.options import option
from packager.destinations.access import Access
from packager.publish.retrying import RetryPolicy

_DEFAULT = RetryPolicy()


@dataclass(frozen=True, kw_only=True)
class ConnectionOptions:
    """The options of every command that talks to destinations."""

    timeout: float = option(
        "Connect and read timeout, in seconds.",
        _DEFAULT.timeout,
        metavar="SECONDS",
        default_text=f"{_DEFAULT.timeout:g}",
    )
    retries: int = option(
        "How often to retry. Attempts that upload a file do not count.",
        _DEFAULT.retries,
        metavar="N",
        default_text=str(_DEFAULT.retries),
    )
    retry_delay: float = option(
        "The wait before the first retry; each later one is twice as long.",
        _DEFAULT.delay,
        metavar="SECONDS",
        default_text=f"{_DEFAULT.delay:g}",
    )
    azure_identity: bool = option("Log in to Azure as this machine or its user.", False)

    def __post_init__(self) -> None:
        if not (0 < self.timeout < 10**6 and self.retries >= 0 and 0 <= self.retry_delay < 10**6):
            raise UsageError("--timeout must be some seconds above 0, and --retries and --retry-delay 0 or more")

    def access(self) -> Access:
        """These options as destinations take them."""
        retry_policy = RetryPolicy(timeout=self.timeout, retries=self.retries, delay=self.retry_delay)
        return Access(retry_policy=retry_policy, azure_identity=self.azure_identity)
