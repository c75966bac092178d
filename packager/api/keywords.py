"""The keyword arguments of the Python API, for type checkers. Each is the command's option of that name.

Generated from the declared options by `make generated`. Do not edit.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import PurePath
from typing import Literal, TypedDict

StrPath = str | PurePath


class StampKeywords(TypedDict, total=False):
    source: StrPath
    version: str
    version_file: StrPath
    tag_prefix: str
    nightly: bool
    time: str | datetime


class PolicyKeywords(TypedDict, total=False):
    require: Sequence[str]
    external: Sequence[str]
    glibc: str | int
    macos: str | int
    cpu_level: str
    cuda: str | int
    cudnn: str | int
    cuda_archs: str
    max_size: str | int
    allow: Sequence[str]
    strict: bool


class RunKeywords(PolicyKeywords, StampKeywords, total=False):
    out: StrPath
    clean: bool
    dry_run: bool
    jobs: int
    level: int


class OutputKeywords(RunKeywords, total=False):
    id: str
    name: str
    variant: str
    layout: StrPath
    include: Sequence[str]
    exclude: Sequence[str]
    zip_encoding: str
    rename: Mapping[str, str]
    files: Mapping[str, str | Sequence[str]]
    replace: StrPath | Sequence[StrPath]
    bundle_from: StrPath | Sequence[StrPath]
    repair: bool
    strip: bool
    clear_execstack: bool
    universal: bool
    sign_with: StrPath | Sequence[StrPath]
    sbom: bool


class JarKeywords(OutputKeywords, total=False):
    base: StrPath
    group: str
    package: str
    restamp: bool
    keep_symbols: bool
    drop_signature: bool
    classifiers: bool


class ArchiveKeywords(OutputKeywords, total=False):
    format: Literal["zip", "tar.gz", "tar.zst"]
    file: str
    root: str
    merge: bool


class WheelKeywords(OutputKeywords, total=False):
    project: StrPath
    python_sources: StrPath | Sequence[StrPath]
    import_name: str
    build_isolation: bool
    config_settings: Sequence[str]


class NugetKeywords(OutputKeywords, total=False):
    base: StrPath
    per_platform: bool
    headers: bool
    managed: bool
    dependencies: Sequence[str]
    description: str
    authors: str
    project_url: str
    tags: Sequence[str]
    license: str
    license_url: str
    repository_url: str
    properties: Sequence[str]


class NpmKeywords(OutputKeywords, total=False):
    description: str
    license: str
    repository_url: str
    keep_install_scripts: bool


class AarKeywords(OutputKeywords, total=False):
    group: str
    package: str
    min_sdk: str | int
    prefab_modules: Sequence[str]
    stl: Literal["c++_shared", "c++_static", "none", "system"]
    restamp: bool


class BuildKeywords(RunKeywords, total=False):
    only: Sequence[str]
    settings: Sequence[str]


class InspectKeywords(TypedDict, total=False):
    allow: Sequence[str]
    zip_encoding: str
    tag_prefix: str
    timeout: float
    retries: int
    retry_delay: float
    azure_identity: bool


class CheckKeywords(PolicyKeywords, total=False):
    layout: StrPath
    variant: str
    zip_encoding: str
    tag_prefix: str
    timeout: float
    retries: int
    retry_delay: float
    azure_identity: bool


class DiffKeywords(TypedDict, total=False):
    allow: Sequence[str]
    missing_ok: bool
    zip_encoding: str
    tag_prefix: str
    timeout: float
    retries: int
    retry_delay: float
    azure_identity: bool


class TestKeywords(TypedDict, total=False):
    folder: StrPath
    only: Sequence[str]
    platforms: Sequence[str]
    sysroot: StrPath | Sequence[StrPath]
    preload: bool
    skip: Sequence[str]
    timeout: float
    junit: StrPath
    junit_options: Sequence[str]
    class_path: StrPath | Sequence[StrPath]
    python: StrPath | Sequence[StrPath]
    java: StrPath | Sequence[StrPath]
    with_dependencies: bool
    nuget_sources: StrPath | Sequence[StrPath]


class SignKeywords(StampKeywords, total=False):
    folder: StrPath
    key: StrPath
    profiles: StrPath | Sequence[StrPath]


class ConnectionKeywords(TypedDict, total=False):
    timeout: float
    retries: int
    retry_delay: float
    azure_identity: bool


class VerifyKeywords(ConnectionKeywords, total=False):
    folder: StrPath
    key: StrPath
    profiles: StrPath | Sequence[StrPath]
    ignore_missing: bool
    to: str
    tag: str
    ignore_unlisted: bool


class ReleaseKeywords(StampKeywords, ConnectionKeywords, total=False):
    folders: StrPath | Sequence[StrPath]
    to: Sequence[str]
    prerelease: bool
    tag: str
    rolling: str
    stable_names: bool
    draft: bool
    latest: bool | Literal["auto", "true", "false"]
    dry_run: bool
    title: str
    notes_file: StrPath
    notes_header: StrPath
    notes_diff: bool
    commit: str
    clobber: bool
    split: bool
    key: StrPath
    index_url: str
    site_url: str
    central_publish: bool
    central_timeout: float


class PromoteKeywords(ConnectionKeywords, total=False):
    version: str
    out: StrPath
    clean: bool
    exclude: Sequence[str]
    commit: str
    key: StrPath
    sign_with: StrPath | Sequence[StrPath]
    drop_signature: bool
    tag_prefix: str


class DownloadKeywords(ConnectionKeywords, total=False):
    out: StrPath
    platforms: Sequence[str]
    kind: Sequence[str]
    include: Sequence[str]
    key: StrPath
    extract: bool
    tag_prefix: str


class PruneKeywords(ConnectionKeywords, total=False):
    to: Sequence[str]
    keep: int
    older_than: str
    tag_prefix: str
    dry_run: bool


class InitKeywords(TypedDict, total=False):
    config: StrPath
    force: bool
