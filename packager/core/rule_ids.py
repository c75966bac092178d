"""The ids of the rules. `docs/rules.md` gives each one's cause and remedy."""

from enum import StrEnum


class RuleId(StrEnum):
    CONFLICT = "conflict"
    NOT_A_LIBRARY = "not-a-library"
    WRONG_PLATFORM = "wrong-platform"
    UNKNOWN_PLATFORM = "unknown-platform"
    MISSING_PLATFORM = "missing-platform"
    MISSING_LIBRARY = "missing-library"
    UNMET_DEPENDENCY = "unmet-dependency"
    UNREACHABLE_DEPENDENCY = "unreachable-dependency"
    VERSION_MISMATCH = "version-mismatch"
    FLOOR_TOO_HIGH = "floor-too-high"
    CUDA_ARCH_MISSING = "cuda-arch-missing"
    CUDA_VERSION = "cuda-version"
    DEBUG_RUNTIME = "debug-runtime"
    EXEC_STACK = "exec-stack"
    ABSOLUTE_RPATH = "absolute-rpath"
    DEBUG_SYMBOLS = "debug-symbols"
    STRAY_FILE = "stray-file"
    DUPLICATE_CONTENT = "duplicate-content"
    HARDENING = "hardening"
    BAD_ARCHIVE = "bad-archive"
    UNEXAMINED = "unexamined"
    BAD_METADATA = "bad-metadata"
    TOO_LARGE = "too-large"
