"""Lay out small trees and archives from a dictionary of paths and contents."""

import io
import zipfile
from pathlib import Path


def as_bytes(content):
    if isinstance(content, Path):
        return content.read_bytes()
    return content.encode() if isinstance(content, str) else content


def write_tree(folder, files):
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(as_bytes(content))
    return folder


def zip_bytes(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for path, content in files.items():
            archive.writestr(_dated(path, method) if isinstance(path, str) else path, as_bytes(content))
    return buffer.getvalue()


def _dated(path, method):
    """With the clock's time, the same files would not give the same bytes twice."""
    member = zipfile.ZipInfo(path, date_time=(2020, 1, 2, 3, 4, 6))
    member.compress_type = method
    member.external_attr = 0o40775 << 16 | 0x10 if member.is_dir() else 0o600 << 16
    return member


def write_zip(path, files, method=zipfile.ZIP_DEFLATED):
    path = Path(path)
    return write_tree(path.parent, {path.name: zip_bytes(files, method)}) / path.name


def read_zip(path):
    """The files of a zip by path, in its order. Every CRC is checked."""
    with zipfile.ZipFile(path) as archive:
        return {info.filename: archive.read(info) for info in archive.infolist() if not info.is_dir()}
