"""Read and complete the `AndroidManifest.xml` of an AAR, which is text, unlike an APK's."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

MANIFEST_PATH = "AndroidManifest.xml"
_ANDROID = "http://schemas.android.com/apk/res/android"
_MIN_SDK = f"{{{_ANDROID}}}minSdkVersion"
# An app takes none of these from a library, and per-ABI builds often have a `versionCode` each.
_IGNORED_BY_APPS = (f"{{{_ANDROID}}}versionCode", f"{{{_ANDROID}}}versionName")
_TEMPLATE = f"""<?xml version="1.0" encoding="utf-8"?>
<manifest xmlns:android="{_ANDROID}" package="{{}}">
    <uses-sdk android:minSdkVersion="{{}}" />
</manifest>
"""


def read_min_sdk(content: bytes) -> int | None:
    """The API level in `minSdkVersion`. None if it is absent or no number. Raises `ValueError` if it is not XML."""
    level = stated_min_sdk(content)
    return int(level) if re.fullmatch(r"[0-9]{1,9}", level) else None


def stated_min_sdk(content: bytes) -> str:
    """The text of `minSdkVersion`, which may be the name of a preview. Raises `ValueError` if it is not XML."""
    return next((each.get(_MIN_SDK, "").strip() for each in _parse(content).iterfind("uses-sdk")), "")


def read_package(content: bytes) -> str:
    """Raises `ValueError` if it is not XML."""
    return _parse(content).get("package", "").strip()


def declarations(content: bytes) -> frozenset[str]:
    """Each element with its attributes and its parents, apart from a numeric `minSdkVersion`.

    Manifests that differ only in that level or in their formatting give the same set. Raises `ValueError` if it is not
    XML.
    """
    ignored = (*_IGNORED_BY_APPS, *([_MIN_SDK] if read_min_sdk(content) else []))
    found, ahead = set(), [("", _parse(content))]
    while ahead:
        parents, element = ahead.pop()
        attributes = sorted(f' {_local(name)}="{value}"' for name, value in element.items() if name not in ignored)
        own = f"{parents}<{_local(element.tag)}{''.join(attributes)}>"
        if attributes or element.tag != "uses-sdk":
            found.add(own)
        ahead += [(own if parents else "<manifest>", child) for child in element]
    return frozenset(found)


def new_manifest(package: str, min_sdk: int) -> bytes:
    """`package` is the name of a Java package, which needs no escaping."""
    return _TEMPLATE.format(package, min_sdk).encode()


def with_settings(content: bytes, package: str, min_sdk: int | None) -> bytes:
    """The manifest with this package and, unless it is None, this level."""
    # ElementTree would rename the prefixes, which values such as `tools:replace="android:label"` refer to.
    from xml.dom import minidom

    document = minidom.parseString(content)
    root = document.documentElement
    assert root is not None
    root.setAttribute("package", package)
    if min_sdk is not None:
        prefixes = (name for name, value in root.attributes.items() if name.startswith("xmlns:") and value == _ANDROID)
        prefix = next(prefixes, "xmlns:android").removeprefix("xmlns:")
        root.setAttribute(f"xmlns:{prefix}", _ANDROID)
        if not root.getElementsByTagName("uses-sdk"):
            root.insertBefore(document.createElement("uses-sdk"), root.firstChild)
        root.getElementsByTagName("uses-sdk")[0].setAttributeNS(_ANDROID, f"{prefix}:minSdkVersion", str(min_sdk))
    return document.toxml(encoding="utf-8") + b"\n"


def _parse(content: bytes) -> "Element":
    from xml.etree import ElementTree

    try:
        return ElementTree.fromstring(content)
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(str(error)) from error


def _local(name: str) -> str:
    return name.replace(f"{{{_ANDROID}}}", "android:")
