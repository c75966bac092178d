"""Published packages with the binaries of every platform, split by `pkg npm` and used from a registry."""

from pathlib import Path

import pytest

from tests.ecosystems.npm.samples import install, installed_offline, node, publish, value_of
from tests.support import real
from tests.support.cli import pkg

ITS_DEPENDENCIES = """
adm-zip@0.6.1 define-data-property@1.1.4 define-properties@1.2.1 es-define-property@1.0.1 es-errors@1.3.0
escape-string-regexp@4.0.0 global-agent@4.1.10 globalthis@1.0.4 gopd@1.2.0 has-property-descriptors@1.0.2 matcher@4.0.0
object-keys@1.1.1 onnxruntime-common@1.31.1 semver@7.8.6 serialize-error@8.1.0 type-fest@0.20.2
"""
"""The registry of the tests asks no other, so it has to be given these."""
RUN_MODEL = """
const ort = require("onnxruntime-node");
ort.InferenceSession.create("square.onnx")
  .then((session) => session.run({ x: new ort.Tensor("float32", [1, 2, 3], [3]) }))
  .then(({ y }) => console.log(y.data.join()));
"""


def field(number, *values):
    """A field of a protocol buffer: a small number, or the joined parts of a short text or message."""
    if isinstance(values[0], int):
        return bytes([number << 3, values[0]])
    content = b"".join(values)
    return bytes([number << 3 | 2, len(content)]) + content


def squaring_model():
    """An ONNX model for `y = x * x` on three floats."""
    three_floats = field(2, field(1, field(1, 1), field(2, field(1, field(1, 3)))))
    multiply = field(1, field(1, b"x"), field(1, b"x"), field(2, b"y"), field(4, b"Mul"))
    ends = field(11, field(1, b"x"), three_floats) + field(12, field(1, b"y"), three_floats)
    return field(1, 8) + field(7, multiply, field(2, b"square"), ends) + field(8, field(2, 13))


def size_of(folder):
    return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())


def test_onnx_runtime_is_split_published_and_installed_with_only_this_platform_and_runs_a_model(registry):
    split = pkg("npm", real.npm("onnxruntime-node@1.31.1"), "--json").json

    assert sorted(platform for each in split["artifacts"] for platform in each["platforms"]) == [
        "linux-arm64",
        "linux-x64",
        "osx-arm64",
        "win-arm64",
        "win-x64",
    ]
    publish(registry, *map(real.npm, ITS_DEPENDENCIES.split()), "--version", "1.31.1")
    publish(registry, "--version", "1.31.1")
    consumer = install(registry, "onnxruntime-node")
    assert [each.name for each in consumer.glob("node_modules/onnxruntime-node-*")] == [
        "onnxruntime-node-linux-x64-gnu"
    ]
    assert size_of(consumer) < 52e6
    (consumer / "square.onnx").write_bytes(squaring_model())
    assert node(RUN_MODEL).stdout == "1,4,9\n"


@pytest.mark.parametrize(
    ("package", "dependencies", "expression", "value"),
    [
        ("bufferutil@4.0.9", ["node-gyp-build@4.8.4"], "require('bufferutil').mask", "function () { [native code] }"),
        ("koffi@2.9.2", [], "require('koffi').load('libc.so.6').func('int abs(int)')(-3)", "3"),
    ],
    ids=["node-gyp-build", "a-loader-of-its-own"],
)
def test_a_packages_own_way_of_choosing_an_addon_still_works(package, dependencies, expression, value):
    name, version = package.split("@")
    pkg("npm", real.npm(package))
    own = [f"dist/{name}-{version}.tgz", f"dist/{name}-linux-x64-gnu-{version}.tgz"]
    installed_offline(*own, *map(real.npm, dependencies))

    assert value_of(expression) == value
    assert not [path for path in Path("consumer/node_modules", name).rglob("*.node") if path.is_file()]
