"""Any string of the request stays the same text, wherever it is printed."""

import json

from hypothesis import given
from hypothesis import strategies as st

from fn_templating.data.yaml import load_all
from tests.function.properties.kit import STRINGS, quick
from tests.harness import (
    doc,
    go,
    go_doc,
    run,
    thing,
)

EVERY_PLACE = """\
{% set v = xr.spec.v %}{% macro pair(x) %}
a: {{ x }}
{% endmacro %}
spec:
  whole: {{ v }} # {{ v }}
  double: "{{ v }}"
  single: '{{ v }}'
  plain: x-{{ v }}-y
  flow: [{{ v }}, {a: {{ v }} }]
  key:
    {{ v }}: 1
  merged:
    <<: {{ {v: v} }}
  literal: |-
    {{ v }}
  folded: >-
    {{ v }}
  macro: {{- pair(v) | trim | nindent(4) }}
  helm: {{- {v: [v]} | to_yaml | nindent(4) }}
  real: {{ pair(v) | b64encode | b64decode }}
  metadata: {labels: {a: {{ v }} } }
embedded:
- {{ [v] | to_json }}
- {{ [v] | to_yaml }}
- {% filter as_json %}[{{ v }}]{% endfilter %}
- {% filter as_yaml %}[{{ v }}]{% endfilter %}"""


@quick(200)
@given(STRINGS)
def test_any_string_in_any_place_comes_out_unchanged(v):
    resources = run(doc("a", EVERY_PLACE), {"v": v}).resources
    embedded = resources["a"].pop("embedded")
    assert [json.loads(text) for text in embedded[::2]] == [[v]] * 2
    assert [load_all(text) for text in embedded[1::2]] == [[[v]]] * 2
    expected = dict.fromkeys(["whole", "double", "single"], v) | {
        # These block scalars drop the line breaks at their end.
        **dict.fromkeys(["literal", "folded"], v.rstrip("\n")),
        "plain": f"x-{v}-y",
        "flow": [v, {"a": v}],
        "key": {v: 1},
        "merged": {v: v},
        "macro": {"a": v},
        "helm": {v: [v]},
        "real": f"a: {v}\n",
        "metadata": {"labels": {"a": v}},
    }
    assert resources == {"a": thing(spec=expected)}


GO_PLACES = ["@", '"@"', "'@'", "x-@-y", "@ # @", "|\n    @", "[@]", "{k: @}", "\n  - @", "\n    @"]
GO_READS = ["$s.v", 'index $s "v"', '$s.v | default "d"', 'dig "v" "" $s', 'get $s "v"']


@quick(400)
@given(STRINGS, st.sampled_from(GO_PLACES), st.sampled_from(GO_READS))
def test_a_request_string_in_a_go_template_adds_no_key_or_document(v, place, read):
    body = "{{ $s := .observed.composite.resource.spec }}spec:\n  a: 1\n  v: " + place.replace(
        "@", f"{{{{ {read} }}}}"
    )
    resources = run(go(go_doc("a", body + "\n  z: 1")), {"v": v}).resources
    found = resources["a"]["spec"].pop("v")
    assert (list(resources), resources["a"].keys() - {"metadata"}) == (["a"], {"apiVersion", "kind", "spec"})
    assert resources["a"]["spec"] == {"a": 1, "z": 1}
    if place in ("[@]", "{k: @}", "\n  - @"):
        assert len(found) <= 1
