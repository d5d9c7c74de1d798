"""Work grows in step with the resources. It is counted in calls of functions, which do not vary as time does."""

import cProfile
import fnmatch
import pstats

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fn_templating.function.desired.globs import Globs
from tests.harness import doc, jinja, ready, run, unready

R, S = doc("r{{ i }}"), "s{{ i }}"
GUARD = "{% if resources['r' ~ i].status.id %}"
HIDDEN = R + GUARD + doc(S, "spec: {{ resources['r' ~ i].status.id }}") + "{% endif %}"


def for_each(size, body, **fields):
    return jinja(f"{{% for i in range({size}) %}}\n{body}\n{{% endfor %}}", **fields)


def live(size, sources):
    pairs = (("r", sources), ("s", ready(id="x")))
    return {f"{p}{i}": one | {"metadata": {"name": f"{p}{i}"}} for p, one in pairs for i in range(size)}


CASES = {
    "a guarded field": (R + doc(S, f"spec:\n  b: 1\n{GUARD}\n  a: 1\n{{% endif %}}"), unready()),
    "a guarded document that waits": (HIDDEN, None),
    "a guarded document in an outage": (HIDDEN, unready()),
    "a glob for each": (doc("r{{ i }}-a") + doc(S, after="r{{ i }}-*"), None),
    "a glob with two stars for each": (doc("a-r{{ i }}-b") + doc(S, after='"*-r{{ i }}-*"'), None),
    "a glob for each hidden document": (HIDDEN + doc("t{{ i }}", after="s{{ i }}*"), None),
    "Usages in circles": (
        doc("r{{ i }}", after=S) + doc(S, after="r{{ i }}"),
        ready(id="x"),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_four_times_the_resources_take_about_four_times_the_work(case):
    body, sources = CASES[case]

    def calls(size):
        profile, observed = cProfile.Profile(), sources and live(size, sources)
        assert profile.runcall(run, for_each(size, body, usages=True), observed=observed).ok
        return pstats.Stats(profile).total_calls

    calls(40), calls(160)  # Compiling is not counted.
    assert calls(160) < 4.6 * calls(40)


def test_a_later_step_reads_the_waits_that_many_resources_share():
    first = for_each(30, R + doc(S, after="r*"))
    assert run([first, doc("z")]).waiting == run(first).waiting
    assert "and 25 more wait for" in run(first).waiting


def test_a_circle_through_shared_waits_is_found():
    template = "{% for i in range(30) %}" + R + "{% endfor %}" + doc("s", after="r*") + doc("r", after="s")
    assert "s -> r -> s" in run(template).fatal or "r -> s -> r" in run(template).fatal


def test_a_long_glob_is_refused():
    assert "limit of 512 characters" in run(doc("a", after='"*' + "?" * 512 + '"')).fatal


@given(st.lists(st.text("ab-", max_size=8)), st.lists(st.text("aab-*?[]!", max_size=8), min_size=20))
def test_the_index_finds_what_trying_every_name_does(names, globs):
    index = Globs((name, name) for name in names)
    for glob in (*globs, *(f"*{name[1:]}" for name in names), *(f"{name[:-1]}?" for name in names)):
        assert index.keys_for(glob) == sorted({name for name in names if fnmatch.fnmatchcase(name, glob)})
