"""One small example of each kind of fault that random templates have found."""

import pytest

from fn_templating.devtools.simulator.apply import applied
from tests.harness import doc, go, go_doc, jinja, meta_doc, ready, run, status_doc, thing, unready

NET = "$.observed.resources.net.resource.status"


def live(**spec):
    return applied({}, {}, thing(metadata={"name": "a"}, spec={"edit": 1, **spec}))


def spec_after(body, net, before, *, above="", in_go=False):
    """The spec of a live resource whose field `edit` is edited, while net is as given."""
    document = go_doc if in_go else doc
    text = above + document("net") + document("a", f"spec:\n  edit: 2\n{body}")
    reply = run(go(text) if in_go else text, observed={"net": net, "a": live(**before)})
    return reply.resources["a"]["spec"]


def test_a_map_whose_inner_map_became_empty_is_held():
    body = f'  it: {{{{ printf "tags: %s" ({NET}.tags | default dict | toJson) | fromYaml | toJson }}}}'
    before = {"it": {"tags": {"a": "b"}}}
    assert spec_after(body, unready(), before, in_go=True) == {"edit": 2, **before}


@pytest.mark.parametrize(
    ("body", "in_go"),
    [
        ("  it: {{ resources.net.status.ids[-1] }}", False),
        ("  it: {{ resources.net.status.ids | last }}", False),
        (f"  it: {{{{ last {NET}.ids }}}}", True),
        (
            f'  {{{{- $it := "" }}}}{{{{ range {NET}.ids }}}}{{{{ $it = . }}}}{{{{ end }}}}\n  it: {{{{ $it }}}}',
            True,
        ),
    ],
)
def test_the_last_item_of_a_list_that_may_be_short_is_a_choice(body, in_go):
    assert spec_after(body, unready(ids=["one"]), {"it": "two"}, in_go=in_go) == {"edit": 2, "it": "two"}


def test_a_choice_under_an_anchor_holds_its_aliases_and_nothing_else():
    body = "  it: &it {up: {{ resources.net is ready }} }\n  again: *it\n  merged: {<<: *it}"
    before = {name: {"up": True} for name in ("it", "again", "merged")}
    assert spec_after(body, unready(), before) == {"edit": 2, **before}


def test_a_list_that_waits_behind_to_yaml_freezes_no_edit():
    body = "  ids: {{ resources.net.status.ids | to_yaml | nindent(4) }}"
    assert spec_after(body, unready(), {"ids": ["one"]}) == {"edit": 2, "ids": ["one"]}


@pytest.mark.parametrize(
    "body",
    [
        "{% if resources.net is ready %}\n  it: {a: 1}\n{% else %}\n  b: {{ resources.net.status.id }}\n{% endif %}",
        '  it: {{ {"a": 1} if resources.net is ready else {"b": resources.net.status.id} }}',
    ],
)
def test_a_value_that_waits_inside_a_stand_in_freezes_no_edit(body):
    assert spec_after(body, unready(), {"it": {"a": 1}}) == {"edit": 2, "it": {"a": 1}}


@pytest.mark.parametrize(
    "value", ["{a: 1{% if true %}, b: 2{% endif %} }", "{ {% if true %}b: 2, {% endif %}a: 1}"]
)
def test_a_branch_inside_a_flow_map_inside_a_skipped_branch_is_held(value):
    body = f"{{% if resources.net is ready %}}\n  it: {value}\n{{% endif %}}"
    assert spec_after(body, unready(), {"it": {"a": 1, "b": 2}}) == {"edit": 2, "it": {"a": 1, "b": 2}}


def test_a_value_that_waits_inside_an_argument_leaves_the_result_uncertain():
    above = '{% set copy = {"id": resources.net.status.id} | deep_copy %}\n'
    body = "{% for key in copy %}\n  {{ key }}: 1\n{% endfor %}"
    assert spec_after(body, unready(), {"id": 1}, above=above) == {"edit": 2, "id": 1}


def test_sorting_a_new_list_in_go_leaves_the_rest_of_the_request_certain():
    loop = f"spec: {{ids: [{{{{ range values {NET}.tags | sortAlpha }}}}{{{{ . }}}}, {{{{ end }}}}] }}"
    spare = f"{{{{ if $.observed.composite.resource.spec.spare }}}}\n{go_doc('spare')}{{{{ end }}}}"
    observed = {"net": unready(tags={"a": "b"}), "spare": ready()}
    reply = run(go(go_doc("net") + go_doc("a", loop) + spare), {"spare": False}, observed=observed)
    assert reply.keys == ["a", "net"]


def test_a_joiner_in_a_loop_holds_nothing_else():
    files = {
        "_other": "{% macro add() %}{% do found.append(1) %}{% endmacro %}",
        "main": doc("net")
        + '{% set comma = joiner(",") %}\n'
        + doc(
            "a", 'spec: {ids: "{% for id in resources.net.status.ids %}{{ comma() }}{{ id }}{% endfor %}"}'
        ),
    }
    reply = run(jinja(inline={"files": files}), observed={"net": unready(ids=["one"]), "dropped": ready()})
    assert reply.keys == ["a", "net"]


def test_a_call_block_that_is_left_out_holds_only_its_own_fields():
    macro = "{% macro when(on) %}{% if on %}{{ caller() }}{% endif %}{% endmacro %}\n"
    body = "spec:\n  edit: 2\n{% call when(resources.net is ready) %}\n  it: 1\n{% endcall %}"
    observed = {"net": unready(), "a": live(it=1), "dropped": ready()}
    reply = run(macro + doc("net") + doc("a", body), observed=observed)
    assert (reply.keys, reply.resources["a"]["spec"]) == (["a", "net"], {"edit": 2, "it": 1})


@pytest.mark.parametrize(
    "value",
    [
        "(resources.net.status.at | default({})).id",
        "xr.status.id | to_yaml | nindent(4)",
        '{"id": xr.status.id}',
        "[xr.status.id]",
        "(resources.net.status.at | default({})).tags.setdefault('a', 1)",
        "dict(id=xr.status.id)",
    ],
)
def test_a_value_that_is_absent_until_its_source_settles_waits_wherever_it_is_put(value):
    text = (
        doc("net")
        + status_doc("{id: {{ resources.net.status.id }} }")
        + doc("a", f"spec:\n  it: {{{{ {value} }}}}")
    )
    reply = run(text, observed={"net": unready()})
    assert (reply.keys, "a waits" in reply.waiting) == (["net"], True)


def test_a_key_that_is_absent_from_an_uncertain_context_waits():
    first = doc("net") + meta_doc("Context", "data: {net: {{ resources.net.status.at }} }")
    second = doc("a", 'spec: {it: {{ {"Running": 1}.get(context.net.phase, 0) }} }')
    assert run([first, second], observed={"net": unready(at={"id": 1})}).keys == ["net"]


def test_a_condition_does_not_hang_on_connection_details():
    body = 'spec: {up: "{{ (getResourceCondition "Ready" .observed.resources.net).Status }}"} # connectionDetails'
    net = ready() | {"spec": {"writeConnectionSecretToRef": {"name": "net"}}}
    reply = run(go(go_doc("net") + go_doc("a", body)), observed={"net": net, "a": live(up="False")})
    assert reply.resources["a"]["spec"] == {"up": "True"}


def test_a_default_on_what_a_helper_made_of_a_whole_lookup_is_a_choice():
    value = 'lookup("example.org/v1", "Outside", "outside") | jsonpath("$.status.id") | default("none")'
    assert spec_after(f"  it: {{{{ {value} }}}}", ready(), {"it": ["id-1"]}) == {"edit": 2, "it": ["id-1"]}


@pytest.mark.parametrize("others", ["", "user: admin, "])
def test_a_connection_detail_that_waits_makes_its_reader_wait(others):
    data = f"metadata: {{namespace: shop}}\ndata: {{{others}id: {{{{ resources.net.status.id }}}} }}"
    steps = [
        doc("net") + meta_doc("ConnectionDetails", data),
        doc("a", 'spec: {it: {{ desired["connection-details"].data.id | b64decode }} }'),
    ]
    reply = run(steps, {"crossplane": {}}, observed={"net": unready()})
    assert ("a" in reply.keys, reply.warnings) == (False, [])
    assert reply.waiting == "a, the XR's connection data wait for status.id of net"
    reply = run(steps, {"crossplane": {}}, observed={"net": ready(id="id-1")})
    assert reply.resources["a"]["spec"] == {"it": "id-1"}


@pytest.mark.parametrize(
    ("sign", "in_go"),
    [
        ("{% if not resources.net.status.up %}#{% endif %}", False),
        (f"{{{{ if not {NET}.up }}}}#{{{{ end }}}}", True),
    ],
)
def test_a_line_that_an_outage_comments_out_is_held(sign, in_go):
    body, before = f"  list:\n  - a\n{sign}  - b\n{sign}  size: 1", {"list": ["a", "b"], "size": 1}
    assert spec_after(body, unready(up=False), before, in_go=in_go) == {"edit": 2, **before}
    assert spec_after(body, ready(up=False), before, in_go=in_go) == {"edit": 2, "list": ["a"]}


def test_a_field_that_a_branch_moves_under_another_key_is_held():
    body = "  main:\n    zone: a\n{% if not resources.net.status.up %}\n  spare:\n{% endif %}\n    size: 1"
    before = {"main": {"zone": "a", "size": 1}}
    assert spec_after(body, unready(up=False), before) == {"edit": 2, "spare": {"size": 1}, **before}


@pytest.mark.parametrize(
    ("lines", "before"),
    [
        ('  {{ ternary "size: 1" "" true }}', {"size": 1}),
        ('  {{ ternary "size: 1" "zone: a" false }}', {"zone": "a"}),
        ('  ids:\n  - a\n  {{- with list "b" }}{{ toYaml . | nindent 2 }}{{ end }}', {"ids": ["a", "b"]}),
    ],
)
def test_text_that_a_skipped_branch_spells_in_a_helper_holds_only_its_own_keys(lines, before):
    body = f"  {{{{- if {NET}.up }}}}\n{lines}\n  {{{{- end }}}}"
    assert spec_after(body, unready(up=False), before, in_go=True) == {"edit": 2, **before}


def test_a_change_to_a_map_that_a_test_picked_does_not_doubt_what_the_test_read():
    picked = f"ternary (dict) (dict) (empty {NET}.id)"
    body = (
        f'  {{{{- if {NET}.up }}}}{{{{ $_ := set ({picked}) "a" 1 }}}}{{{{ end }}}}\n'
        "  name: {{ $.observed.composite.resource.kind }}"
    )
    assert spec_after(body, unready(up=False), {"name": "old"}, in_go=True)["name"] != "old"


@pytest.mark.parametrize(
    ("body", "in_go"),
    [
        ("{% if not resources.net.metadata.deletionTimestamp %}\n  it: 1\n{% endif %}", False),
        ('{% if not resources.net.metadata | pick("deletionTimestamp") %}\n  it: 1\n{% endif %}', False),
        ('{% if "deletionTimestamp" not in resources.net.metadata %}\n  it: 1\n{% endif %}', False),
        (
            "{{ if not $.observed.resources.net.resource.metadata.deletionTimestamp }}\n  it: 1\n{{ end }}",
            True,
        ),
    ],
)
def test_the_deletion_of_a_source_takes_nothing_with_it(body, in_go):
    net = ready() | {"metadata": {"name": "net", "deletionTimestamp": "2020-01-01T00:00:00Z"}}
    assert spec_after(body, net, {"it": 1}, in_go=in_go) == {"edit": 2, "it": 1}


def test_many_loops_in_one_line_of_brackets_are_held_within_the_time_limit():
    inner = "{% for id in resources.net.status.ids %}{{ id }}, {% endfor %}"
    body = f"  it: [{{% for n in range(600) %}}{{name: n{{{{ n }}}}, ids: [{inner}own]}}, {{% endfor %}}]"
    before = {"it": [{"name": f"n{n}", "ids": ["a", "b", "own"]} for n in range(600)]}
    assert spec_after(body, unready(ids=["a"]), before) == {"edit": 2, **before}


@pytest.mark.parametrize(
    "use",
    [
        '{% set it = [] %}{% for id in ["own"] + ids %}{% do it.append(id) %}{% endfor %}',
        '{% set it = [] %}{% if ["own", "a"] | difference(ids) %}{% set it = ["own", "a"] %}{% endif %}',
        '{% set it = ["own"] %}{% do it.insert(1, ids[0]) %}',
        '{% set by = {} %}{% do by.setdefault("id", ids[0]) %}{% set it = ["own"] + by.values() | list %}',
    ],
)
def test_what_a_stand_in_lacks_is_no_fault_when_it_is_combined_with_other_data(use):
    above = '{% set ids = (resources | dig("net", "status", "at", default={})).ids %}' + use + "\n"
    before = {"it": ["own", "a"]}
    assert spec_after("  it: {{ it }}", ready(at={"ids": ["a"]}), before, above=above) == {
        "edit": 2,
        **before,
    }
    assert spec_after("  it: {{ it }}", unready(), before, above=above) == {"edit": 2, **before}


def test_a_recursive_macro_may_change_each_list_that_it_passes_on():
    above = (
        "{% macro deal(n, one, other) %}{% do one.append(n) %}"
        "{% if n %}{{ deal(n - 1, other, one) }}{% endif %}{% endmacro %}"
        "{% set odd, even = [], [] %}{% if resources.net is ready %}{{ deal(1, odd, even) }}{% endif %}\n"
    )
    assert spec_after("  it: {{ even }}", unready(), {"it": [0]}, above=above) == {"edit": 2, "it": [0]}
