"""mypy accepts `dataclasses.replace` on a `msgspec.Struct`, which fails only when that line runs."""

import pytest
from mypy import build, nodes, types
from mypy.main import process_options
from mypy.server.subexpr import get_subexpressions

from tests.support.tools import ROOT

_ONLY_FOR_DATACLASSES = {f"dataclasses.{name}" for name in ("replace", "asdict", "astuple", "fields")}


def is_struct(found):
    found = types.get_proper_type(found)
    if isinstance(found, types.UnionType):
        return any(map(is_struct, found.items))
    found = getattr(found, "upper_bound", found)
    return isinstance(found, types.Instance) and found.type.has_base("msgspec.Struct")


@pytest.mark.slow
def test_no_struct_is_passed_to_a_function_for_dataclasses(tmp_path, monkeypatch):
    (tmp_path / "wrong.py").write_text(
        "import dataclasses\nfrom packager.model.entry import Entry\ndataclasses.replace(Entry.made('a', ''))\n"
    )
    monkeypatch.chdir(ROOT)
    sources, options = process_options(["packager", str(tmp_path / "wrong.py"), f"--cache-dir={tmp_path}"])
    options.preserve_asts = options.export_types = True
    options.incremental = False
    result = build.build(sources, options)
    wrong = [
        f"{source.module}:{call.line}"
        for source in sources
        for call in get_subexpressions(result.files[source.module])
        if isinstance(call, nodes.CallExpr)
        and getattr(call.callee, "fullname", "") in _ONLY_FOR_DATACLASSES
        and is_struct(result.types.get(call.args[0]))
    ]
    assert wrong == ["wrong:3"]
