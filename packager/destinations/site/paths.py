"""The names of a site's own files and folders. The rest of its top folder is one folder for each release.

<tag>/<file>       the release's files, and nothing else
.pkg/<tag>.json    its entry; no git tag begins with a dot
simple/            a package index of all wheels
index.html         the list of releases
latest.json        the latest release, for scripts
"""

ENTRIES = ".pkg"
SIMPLE = "simple"
FRONT_PAGE = "index.html"
LATEST = "latest.json"
