"""Documents of one shape share a reading, which must be the one that each would get alone."""

import contextlib
import re
from unittest import mock

from fn_templating.data.values.absent import Awaits, Wait
from fn_templating.templates.tracing import trace
from fn_templating.templates.tracing.doubt import Level, at_level
from fn_templating.templates.tracing.reach import Named
from fn_templating.templates.tracing.reading import causes, documents
from fn_templating.templates.tracing.sketch import CLOSE, Kind, Region
from tools.fuzz_outages import checks

VALUE = f"\x0e0\x0f?{CLOSE}"
REGIONS = [Region(Kind.VALUE, at_level(Level.CHOICE, [Wait(Awaits.READINESS, "db")]))]


def reach_of(*texts):
    return documents.reach_of("\n---\n".join(texts), REGIONS, len(texts), last_key_wins=False)


def test_documents_that_differ_only_in_certain_values_are_read_once():
    found = reach_of(*(f"metadata:\n  name: {name}\nspec:\n  it: x{VALUE}" for name in "abc")).documents
    assert [one.path for one in found[0].fields] == [("spec", "it")]
    assert found[0] is found[1]


def test_documents_that_differ_only_in_their_causes_are_read_once_and_keep_those_causes():
    doubts = [at_level(Level.CHOICE, [Wait(Awaits.READINESS, f"db-{number}")]) for number in range(3)]
    sketch = "\n---\n".join(f"spec:\n  own: x\x0e{number}\x0f?{CLOSE}" for number in range(3)) + "\n"
    with mock.patch.object(documents, "_read", wraps=documents._read) as read:
        found = documents.reach_of(
            sketch, [Region(Kind.VALUE, one) for one in doubts], 3, last_key_wins=False
        )
    assert [one.fields[0].doubt for one in found.documents.values()] == doubts
    assert read.call_count == 1


def test_an_item_keeps_its_own_name():
    found = reach_of(*(f"env:\n- name: {name}\n  value: x{VALUE}" for name in "ab")).documents
    assert [one.fields[0].path[1] for one in found.values()] == [Named("a"), Named("b")]


def test_a_document_with_an_uncertain_name_keeps_its_own_kind():
    found = reach_of(*(f"kind: {kind}\nmetadata:\n  name: x{VALUE}" for kind in "AB"))
    assert [one.kinds for one in found.hidden] == [("A",), ("B",)]


def test_blanking_and_numbering_change_no_reading_of_a_random_template():
    differing = []

    def compared(*args, **kwargs):
        found = documents.reach_of(*args, **kwargs)
        unnumbered = mock.patch.object(causes, "renamings", return_value=None)
        with mock.patch.object(documents, "_PLAIN_VALUE", re.compile("(?!)")), unnumbered:
            differing.append(documents.reach_of(*args, **kwargs) != found)
        return found

    for seed in range(100, 110):
        with mock.patch.object(trace, "reach_of", compared), contextlib.suppress(checks.Unusable):
            checks.findings(seed, outages=2)
    assert set(differing) == {False}
