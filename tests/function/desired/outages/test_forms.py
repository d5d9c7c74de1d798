"""Which forms of a template a call runs."""

from unittest import mock

import pytest

from fn_templating.function.desired.outages import sources
from fn_templating.templates.program import Program
from tests.function.desired.outages.test_spellings import live
from tests.harness import doc, go, go_doc, ready, run, unready

NAMED = doc("net") + doc("a", "spec: {it: {{ resources.net.status.id }} }")
COMPUTED = doc("net") + doc("a", 'spec: {it: {{ resources["ne" ~ xr.spec.letter].status.id }} }')
IN_GO = go(go_doc("net") + go_doc("a", "spec: {it: {{ .observed.resources.net.resource.status.id }} }"))
LISTING = NAMED + doc("b", "spec: {count: {{ resources | length }} }")
BY_METHOD = (
    NAMED + "{% for one in resources.values() if one.status.up %}\n" + doc("{{ one.kind }}") + "{% endfor %}"
)


def forms_and_reply(step, observed):
    forms, real = [], Program.run

    def noted(program, scope, trace=None):
        forms.append("plain" if trace is None else "tracing")
        return real(program, scope, trace)

    with mock.patch.object(Program, "run", noted):
        reply = run(step, {"letter": "t"}, observed=observed)
    return forms, (reply.resources, reply.conditions)


@pytest.mark.parametrize(
    ("step", "observed", "expected"),
    [
        (NAMED, {"net": ready(id=1), "a": live(it=1)}, ["plain"]),
        (NAMED, {"net": ready(id=1), "a": live(it=1) | unready()}, ["plain"]),
        (NAMED, {"net": unready(), "a": live(it=1)}, ["tracing"]),
        (NAMED, {"net": unready()}, ["tracing"]),
        (NAMED, {}, ["tracing"]),
        (IN_GO, {"net": unready(), "a": live(it=1)}, ["tracing"]),
        (IN_GO, {}, ["plain"]),
        (COMPUTED, {"net": unready(), "a": live(it=1)}, ["plain", "tracing"]),
        (BY_METHOD, {"net": unready(), "a": live(it=1)}, ["tracing"]),
        # The first trace did not know that a listing lacks `a` and `b`.
        (LISTING, {"net": unready()}, ["tracing", "tracing"]),
    ],
)
def test_the_plain_form_is_left_out_only_where_that_changes_nothing(step, observed, expected):
    forms, reply = forms_and_reply(step, observed)
    assert forms == expected
    with mock.patch.object(sources, "expected", return_value=None):
        assert forms_and_reply(step, observed)[1] == reply
