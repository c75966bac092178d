"""Small real libraries for any platform, compiled by zig and kept in the ignored cache."""

import hashlib

from tests.support.real import cached
from tests.support.tools import zig

TARGETS = {
    "linux-x64": "x86_64-linux-none",
    "linux-arm64": "aarch64-linux-none",
    "linux-x86": "x86-linux-none",
    "osx-x64": "x86_64-macos.11.0",
    "osx-arm64": "aarch64-macos.11.0",
    "win-x64": "x86_64-windows-gnu",
    "win-arm64": "aarch64-windows-gnu",
}
_ANDROID_TARGETS = {
    "android-arm": "arm-linux-none",
    "android-arm64": "aarch64-linux-none",
    "android-x64": "x86_64-linux-none",
    "android-x86": "x86-linux-none",
}
_ANDROID_NOTE = """
__attribute__((section(".note.android.ident"), aligned(4), used, retain))
static const struct { int name_size, size, kind; char name[8]; int level; char ndk[64], build[64]; } android_note =
    {8, 132, 1, "Android", %d, "r27b", "12297006"};
"""
_PRELUDE = """
#ifdef _WIN32
#define EXPORT __declspec(dllexport)
int _DllMainCRTStartup(void *module, int reason, void *reserved) { return 1; }
int DllMainCRTStartup(void *module, int reason, void *reserved) { return 1; }
#else
#define EXPORT __attribute__((visibility("default")))
#endif
"""


def file_name(name, platform):
    return {"win": f"{name}.dll", "osx": f"lib{name}.dylib"}.get(platform.split("-")[0], f"lib{name}.so")


def library(name, platform, *, imports=(), value=1, soname=None, flags=(), source=None, target=None, api=21):
    """The path of a library that exports `<name>_value()`. Copy it; do not change it.

    `imports` are other results of this function, and each is really called. `flags` go to `zig build-lib`.
    A library for Android has the NDK's note with the level `api`, and pages of 16 KB.
    """
    functions = [(path.parent / "function").read_text() for path in imports]
    own = "f_" + "".join(letter if letter.isalnum() else "_" for letter in name) if not name.isidentifier() else name
    declarations = "".join(f"int {function}(void);\n" for function in functions)
    calls = "".join(f" + {function}()" for function in functions)
    code = _PRELUDE + (source or f"{declarations}EXPORT int {own}_value(void) {{ return {value}{calls}; }}\n")
    if platform in _ANDROID_TARGETS:
        code, target = code + _ANDROID_NOTE % api, _ANDROID_TARGETS[platform]
        flags = ["-z", "max-page-size=16384", *flags]
    file = file_name(name, platform)
    options = ["-target", target or TARGETS[platform], "--name", name, f"-femit-bin={file}", *map(str, flags)]
    if platform.startswith("osx"):
        options += ["-install_name", soname or f"@rpath/{file}"]
    elif not platform.startswith("win"):
        options.append(f"-fsoname={soname or file}")
    options += [str(path.with_suffix(".lib") if platform.startswith("win") else path) for path in imports]

    def build(folder):
        (folder / "source.c").write_text(code)
        (folder / "function").write_text(f"{own}_value")
        fixed = ["-dynamic", "-OReleaseSmall", "-fno-compiler-rt", "-fno-ubsan-rt", "source.c"]
        zig("build-lib", *fixed, *options, cwd=folder)

    return cached(f"compiled/{hashlib.sha256(repr((code, options)).encode()).hexdigest()[:20]}", build) / file
