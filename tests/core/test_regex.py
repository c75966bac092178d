"""Regular expressions that are compiled on first use."""

import importlib
import pkgutil
import re

import pytest

import packager
from packager.core.regex import Regex


def test_a_pattern_is_compiled_when_it_is_first_used():
    unbalanced = Regex("(")
    with pytest.raises(re.error):
        unbalanced.search("")
    assert Regex("a+", re.IGNORECASE).sub("-", "bAab") == "b-b"


@pytest.mark.slow
def test_every_constant_pattern_compiles():
    modules = (importlib.import_module(each.name) for each in pkgutil.walk_packages(packager.__path__, "packager."))
    values = [value for module in modules for value in vars(module).values()]
    values += [value for owner in values if isinstance(owner, type) for value in vars(owner).values()]
    assert [value.compiled for value in values if isinstance(value, Regex)]
