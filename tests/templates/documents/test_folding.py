"""A looped list is planned item by item, and must read exactly as it would whole."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fn_templating.cache import Cache
from fn_templating.templates.documents import folding, stream
from tests.harness import doc, go, go_doc, ready, run, spec_of

ITEMS = [
    "- @",
    "- x-@",
    '- "@"',
    "- a: @\n  b: 1",
    "- a:\n  - @\n  - 2",
    "- |\n  @\n\n  end",
    "- |+\n  @\n",
    "- @ # note\n# @",
    "- [@,\n  2]",
    '- "@\nmore"',
    "- &x @\n- *x",
    "- - @",
    "-\n  a: @",
    "- a: 1\n  a: @",
]
HEADS = ["spec:", "spec: |", "spec:\n  first: @\n  list:", "spec: '", "spec:\n  - lead"]
TAILS = ["", "last: @", "'", "  after: @"]


def template(dialect, head, margin, items, tail):
    first, second = ("\n".join(" " * margin + line for line in item.split("\n")) for item in items)
    if dialect == "jinja":
        loop = "\n".join(
            ["{% for v in xr.spec.all %}{% if v %}", first, "{% else %}", second, "{% endif %}{% endfor %}"]
        )
        return doc("a", f"{head}\n{loop}\n{tail}".replace("@", "{{ v | optional if v is defined else 0 }}"))
    start = "{{- range $v = .observed.composite.resource.spec.all }}{{ if $v }}"
    loop = "\n".join([start, first, "{{- else }}", second, "{{- end }}{{ end }}"])
    return go("{{ $v := 0 }}\n" + go_doc("a", f"{head}\n{loop}\n{tail}".replace("@", "{{ $v }}")))


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(
    st.sampled_from(["jinja", "go"]),
    st.sampled_from(HEADS),
    st.sampled_from([0, 2, 4]),
    st.tuples(*[st.sampled_from(ITEMS)] * 2),
    st.sampled_from(TAILS),
    st.lists(st.sampled_from(["a", "", 7, None, "b: c", True]), min_size=4, max_size=9),
)
def test_a_list_reads_the_same_folded_and_whole(dialect, head, margin, items, tail, values):
    def response(**changes):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(stream, "plans", Cache(10**9))
            for name, value in changes.items():
                patch.setattr(folding, name, value)
            return run(template(dialect, head, margin, items, tail), {"all": values}).response

    assert response() == response(folded=lambda *_: None)


def test_a_new_mix_of_items_parses_nothing(monkeypatch):
    body = "spec:\n{% for v in xr.spec.all %}\n{% if v %}\n- on\n{% else %}\n- {b: {{ v }} }\n{% endif %}\n{% endfor %}"
    spec_of(body, {"all": [1, 0, 1, 0]})
    monkeypatch.setattr(stream, "Shape", None)
    assert spec_of(body, {"all": [0, 0, 1, 0, 1]}) == [{"b": 0}, {"b": 0}, True, {"b": 0}, True]


def test_an_item_that_waits_makes_its_document_wait():
    template = doc("net") + doc(
        "a", "spec:\n{% for n in range(5) %}\n- {{ resources.net.status.ids[n] }}\n{% endfor %}"
    )
    assert run(template, observed={"net": ready(ids=[1, 2, 3, 4])}).keys == ["net"]
    assert run(template, observed={"net": ready(ids=[1, 2, 3, 4, 5])}).resources["a"]["spec"] == [
        1,
        2,
        3,
        4,
        5,
    ]
