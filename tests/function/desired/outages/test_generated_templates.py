"""Random templates keep the promise. `python -m tools.fuzz_outages --seed N --count 1 --show` shows a case."""

import contextlib
import re

import pytest

from fn_templating.templates import helpers
from fn_templating.templates.go import calls, functions
from fn_templating.templates.jinja import vocabulary
from tools.fuzz_outages import checks, grammar

# These take keys or certificates, never return, or give a constant.
NOT_GENERATED = {
    "jinja": "encrypt_aes decrypt_aes",
    "go": """buildCustomCert call dateInZone date_in_zone decryptAES derivePassword fail getCredentialData
        getExtraResourcesFromContext hello htmlDateInZone""",
}


@pytest.mark.parametrize("seed", range(40))
def test_an_outage_damages_nothing_freezes_no_edit_and_leaves_no_trace(seed):
    # A change to a grammar may give any seed one of the few templates that fail with no outage at all.
    with contextlib.suppress(checks.Unusable):
        assert checks.findings(seed, outages=3) == []


@pytest.mark.parametrize("dialect", ["jinja", "go"])
def test_damage_is_found_when_the_rule_is_off(dialect):
    seeds = (seed for seed in range(20) if grammar.case(seed).dialect == dialect)
    assert any(one.kind == "safety" for seed in seeds for one in checks.findings(seed, follows=True))


@pytest.mark.parametrize(
    ("dialect", "names"),
    [("jinja", vocabulary.FILTERS.keys() - helpers.UNSTABLE), ("go", calls.NAMES - functions.UNSTABLE)],
    ids=["jinja", "go"],
)
def test_the_grammar_has_every_helper_that_gives_the_same_each_time(dialect, names):
    texts = (text for section in grammar.productions(dialect).values() for text in section)
    # `current` is there to follow an outage, and mustX is x.
    known = {*re.findall(r"\w+", " ".join(texts)), *NOT_GENERATED[dialect].split(), "current"}
    assert {name for name in names - known if not name.startswith(("_", "must"))} == set()
