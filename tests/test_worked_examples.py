"""The worked examples in the source's docstrings run as doctests."""

import doctest
import importlib

import pytest

from fn_templating import limits
from tests.examples import ROOT

SOURCE = ROOT / "src"
MODULES = sorted(
    ".".join(file.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__")
    for file in SOURCE.rglob("*.py")
    if "    >>> " in file.read_text(encoding="utf-8")
)


@pytest.mark.parametrize("name", MODULES)
def test_the_examples_give_what_they_show(name):
    with limits.Budget(limits.Limits()):
        results = doctest.testmod(importlib.import_module(name), verbose=False)
    assert results.attempted
    assert not results.failed
