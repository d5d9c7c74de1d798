"""An absent value never takes data that is there with it, unless that is a fault."""

import inspect

import pytest

from fn_templating.templates.jinja import vocabulary
from tests.harness import doc, jinja, ready, run, spec_of, unready

SPEC = {"zones": ["a", "b"], "tags": {"team": "t"}, "name": "shop", "subnets": [{"id": 2}, {}]}
OPTIONAL = ["xr.spec.more | optional", "xr.spec.get('more')", "dig(xr, 'more')", "(1 if false)"]


def looping(expression):
    return f"{{% for z in {expression} %}}\n" + doc("s-{{ loop.index }}") + "{% endfor %}"


@pytest.mark.parametrize("optional", OPTIONAL)
@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("xr.spec.tags | merge(@)", {"team": "t"}),
        ("@ | merge(xr.spec.tags)", {"team": "t"}),
        ("{'a': 1} | merge(@, {'b': 2})", {"a": 1, "b": 2}),
        ("{'a': {'b': 1} } | merge({'a': {'b': @} })", {"a": {"b": 1}}),
        ("xr.spec.tags | with_defaults(@)", {"team": "t"}),
        ("xr.spec.tags | combine(@)", {"team": "t"}),
        ("dict(xr.spec.tags, team=@)", {"team": "t"}),
        ("xr.spec.tags | omit(@)", {"team": "t"}),
        ("xr.spec.zones + @", ["a", "b"]),
        ("@ + xr.spec.zones + @", ["a", "b"]),
        ("xr.spec.zones | union(@)", ["a", "b"]),
        ("xr.spec.zones | difference(@)", ["a", "b"]),
        ("[xr.spec.zones, [@] ] | flatten | length", 2),
        ("['a', @] | length", 1),
        ("[@, 'a'] | first", "a"),
        ("['a', @] | join('-')", "a"),
    ],
)
def test_what_combines_collections_skips_an_optional_operand(expression, expected, optional):
    assert spec_of(f"spec: {{{{ {expression.replace('@', f'({optional})')} }}}}", SPEC) == expected


def test_update_keeps_a_member_that_an_optional_value_would_replace():
    assert spec_of("{% set m = {'a': 1} %}{% do m.update({'a': xr.spec.a | optional}) %}\nspec: {{ m }}") == {
        "a": 1
    }


def test_with_every_operand_left_out_the_key_is_too():
    body = "spec: {a: 1, b: {{ xr.spec.x | optional | merge(xr.spec.y | optional) }} }"
    assert spec_of(body) == {"a": 1}


MIXED = [
    "xr.spec.zones + xr.spec.more",
    "xr.spec.more + xr.spec.zones",
    "(xr.spec.zones + xr.spec.more) | sort | unique",
    "xr.spec.tags | merge(xr.spec.more)",
    "(xr.spec.more | merge(xr.spec.tags)).items()",
    "xr.spec.zones | reject('eq', xr.spec.more)",
    "xr.spec.zones[: xr.spec.more]",
    "xr.spec.more | zip(xr.spec.zones)",
    "xr.spec.subnets | sort(attribute='id')",
    "('a,' ~ xr.spec.more).split(',')",
    "('a,' + xr.spec.more | optional) | upper | split(',')",
    "('a,%s' % xr.spec.more) | regex_split(',')",
    "'a\\n{}'.format(xr.spec.more).splitlines()",
    "(xr.spec.name ~ ',' ~ xr.spec.more).rsplit(',')",
    "'[1, %s]' | format(xr.spec.more) | from_json",
    "('[1, ' ~ xr.spec.more ~ ']') | from_yaml",
]


@pytest.mark.parametrize("expression", MIXED)
@pytest.mark.parametrize(
    "use",
    [
        looping("@"),
        looping("(@) | default([])"),
        "{% if @ %}\n" + doc("a") + "{% endif %}",
        "{% if (@) | length > 0 %}\n" + doc("a") + "{% endif %}",
        "{% if 'a' in (@) %}\n" + doc("a") + "{% endif %}",
        doc("a", "spec: {{ (@) | optional }}"),
    ],
)
def test_members_that_went_into_an_absent_value_are_never_taken_for_none(expression, use):
    assert "is absent" in run(use.replace("@", expression), SPEC).fatal


@pytest.mark.parametrize(
    "expression",
    [
        "xr.spec.name ~ '-' ~ @",
        "xr.spec.name + @",
        "'%s-%s' % (xr.spec.name, @)",
        "'%s-%s' | format(xr.spec.name, @)",
        "xr.spec.name | trunc(@)",
    ],
)
def test_text_that_went_into_an_absent_value_is_left_out_only_on_request(expression):
    implied = expression.replace("@", "(xr.spec.more | optional)")
    assert "xr.spec.more is absent" in run(doc("a", f"spec: {{{{ {implied} }}}}"), SPEC).fatal
    asked = f"({expression.replace('@', 'xr.spec.more')}) | optional"
    assert spec_of(f"spec: {{a: 1, b: {{{{ {asked} }}}} }}", SPEC) == {"a": 1}


@pytest.mark.parametrize(
    "expression", ["@ ~ 'Gi'", "@ * 1024", "'%dGi' | format(@)", "','.join(@)", "@ | join(',')"]
)
def test_a_literal_beside_an_optional_value_is_no_data(expression):
    value = expression.replace("@", "(xr.spec.more | optional)")
    assert spec_of(f"spec: {{a: 1, b: {{{{ {value} }}}} }}") == {"a": 1}


# select and its kin are for lists, though they can go through the characters of a string.
@pytest.mark.parametrize(
    "helper", [name for name in vocabulary.FILTERS if not name.startswith(("_", "select", "reject"))]
)
def test_no_helper_splits_literal_text_into_nothing(helper):
    for call in (helper, f"{helper}(',')"):
        whole = run(doc("a", f"spec: {{{{ '[1,2]' | {call} is list }}}}"))
        if not whole.outcome.fault and whole.resources["a"].get("spec") is True:
            assert run(looping(f"('[1,' ~ xr.spec.more ~ ']') | {call}")).outcome.fault, call


@pytest.mark.parametrize(
    "expression",
    [
        "xr.spec.more.split(',')",
        "(xr.spec.more ~ '').split(',')",
        "range(1, xr.spec.more + 1)",
        "xr.spec['in-' ~ xr.spec.more]",
    ],
)
def test_a_loop_that_loses_no_member_is_empty(expression):
    assert run(doc("a") + looping(expression), SPEC).keys == ["a"]


@pytest.mark.parametrize("optional", OPTIONAL)
@pytest.mark.parametrize(
    "loop",
    [
        "z in [@, 'a', @]",
        "z in ('a', @)",
        "z in {'a': 1, 'b': @}",
        "z in {'a': 1, 'b': @}.keys()",
        "z in {'b': @, 'c': 'a'}.values()",
        "z, _ in {'a': 1, 'b': @}.items()",
        "z, _ in {'a': 1, 'b': @} | items",
        "z in 'ab' | list if z in {'a': 1, 'b': @}",
    ],
)
def test_a_loop_skips_a_member_that_is_left_out(loop, optional):
    body = "{{ z }} {{ loop.index }}/{{ loop.length }}"
    assert spec_of(f"spec: {{% for {loop.replace('@', optional)} %}}{body}{{% endfor %}}") == "a 1/1"


@pytest.mark.parametrize(
    "members",
    ["['a', 'b' if @]", "['c' if false, 'a'] + (['b'] if @ else [])", "{'a': 1, 'b': 1 if @}.keys()"],
)
def test_a_member_that_an_outage_leaves_out_keeps_its_resource(members):
    loop = (
        f"{{% for z in {members.replace('@', 'resources.db.status.on')} %}}\n{doc('s-{{ z }}')}{{% endfor %}}"
    )
    live = {"s-a": {}, "s-b": {}}
    assert run(doc("db") + loop, observed={"db": unready(), **live}).keys == ["db", "s-a", "s-b"]
    assert run(doc("db") + loop, observed={"db": ready(), **live}).keys == ["db", "s-a"]


def test_the_first_member_after_one_that_is_left_out_is_held_in_an_outage():
    body = "spec: {host: {{ ['a' if false, resources.db.status.host | default('none')] | first }} }"
    observed = {"db": unready(), "a": {"spec": {"host": "live"}}}
    assert run(doc("db") + doc("a", body), observed=observed).resources["a"]["spec"] == {"host": "live"}


def test_what_an_include_after_a_dash_hides_in_an_outage_is_held():
    part = "{% if resources.db.status.on %}\nb: 1\n{% endif %}\n"
    files = {"main": doc("db") + doc("a", "spec:\n  c: new\n  {%- include '_part' %}"), "_part": part}
    observed = {"db": unready(), "a": {"spec": {"b": 1, "c": "old"}}}
    assert run(jinja(inline={"files": files}), observed=observed).resources["a"]["spec"] == {
        "b": 1,
        "c": "new",
    }


def test_a_mixed_loop_holds_while_its_source_is_unready_and_is_a_fault_once_that_is_ready():
    template, live = doc("db") + looping("xr.spec.zones + resources.db.status.zones"), {"s-1": {}}
    assert run(template, SPEC, observed={"db": unready(), **live}).keys == ["db", "s-1"]
    assert "status.zones is absent" in run(template, SPEC, observed={"db": ready(), **live}).fatal


def takes_more_than_its_value(helper):
    parameters = [p for p in inspect.signature(helper).parameters.values() if "context" not in p.name]
    return len(parameters) > 1 or any(p.kind is p.VAR_POSITIONAL for p in parameters)


# The absent argument of these is a key or a fallback, so their result is a member, or is not absent at all.
PICKERS = {"default", "d", "dig", "get", "required", "mandatory", "range", "format"}
HELPERS = sorted(
    name
    for name, helper in vocabulary.FILTERS.items()
    if not name.startswith("_") and name not in PICKERS and takes_more_than_its_value(helper)
)


@pytest.mark.parametrize("absent", ["xr.spec.more", "xr.spec.more | optional"])
@pytest.mark.parametrize("data", ["xr.spec.zones", "xr.spec.tags", "xr.spec.name"])
@pytest.mark.parametrize("helper", HELPERS)
def test_no_helper_drops_its_data_for_an_absent_argument(helper, data, absent):
    expression = f"{data} | {helper}({absent})"
    printed = run(doc("a", f"spec: {{a: 1, b: {{{{ {expression} }}}} }}"), SPEC)
    assert printed.outcome.fault or "b" in printed.resources["a"]["spec"]
    looped = run(looping(expression), SPEC)
    assert looped.outcome.fault or looped.keys


@pytest.mark.parametrize(
    "use", [".values() | map('string') | list", ".items() | map('last') | map('upper') | list"]
)
def test_the_values_of_a_map_that_waits_for_more_keys_wait_too(use):
    body = "spec: {{ dict(resources.net.status.tags, own='a')" + use + " }}"
    reply = run(doc("net") + doc("a", body))
    assert (reply.keys, reply.xr_readiness) == (["net"], False)
