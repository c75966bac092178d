"""The files whose text planners and rules read. The scanner keeps these whole, so that they open no file."""

import re

_METADATA = re.compile(
    r"""
      /(?: META-INF/(?: MANIFEST\.MF | [^/]+\.SF | services/[^/]+ | maven/.+/pom\.(?:xml|properties) )
         | \[Content_Types\]\.xml | _rels/\.rels | VERSION_NUMBER | GIT_COMMIT_ID | version\.txt )$
    | \.(?: dist-info/(?: WHEEL | METADATA | RECORD | entry_points\.txt ) | pom | nuspec )$
    """,
    re.IGNORECASE | re.VERBOSE,
)


def is_metadata(path: str) -> bool:
    return _METADATA.search(f"/{path}") is not None
