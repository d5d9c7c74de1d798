"""What must hold for any string, any template and any request."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from google.protobuf import json_format
from hypothesis import given, settings
from hypothesis import strategies as st

from fn_templating.data.yaml import load_all
from fn_templating.function.function import Function
from fn_templating.function.settings import Settings
from fn_templating.limits import Limits
from tests.harness import (
    GO,
    call,
    doc,
    go,
    go_doc,
    jinja,
    meta_doc,
    read_response,
    ready,
    request,
    run,
    status_doc,
    thing,
)


def quick(examples):
    return settings(derandomize=True, max_examples=examples, deadline=None, database=None)


def joined(pieces, most=12):
    return st.lists(pieces, max_size=most).map("".join)


SYNTAX = [
    *"\n\r\t \"'\\#:-[]{},&*!|>%@`?\0\1\2\3\4\x85\u2028\ufeff\ue000",
    "\n---\n",
    "\n...\n",
    "\n  admin: true",
    ": ",
    "<<",
    "{{ 1 }}",
    "no",
    "1",
]
STRINGS = joined(st.sampled_from(SYNTAX) | st.characters(codec="utf-8"))
WORDS = [
    "kind",
    "apiVersion",
    "metadata",
    "name",
    "namespace",
    "annotations",
    "status",
    "conditions",
    "type",
    "data",
    "spec",
    "v1",
    "Secret",
    "Ready",
    "",
]
DATA = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | st.sampled_from([0.5, 1e300, *WORDS]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(WORDS), inner, max_size=3),
    max_leaves=5,
)
SETTINGS = Settings(limits=Limits(iterations=1000, value_bytes=100_000, depth=40))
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


def assert_answered(reply):
    assert reply.fatal if reply.outcome.fault else reply.results("FATAL") == []


ATOMS = """xr xr.spec xr.x resources.db resources.db.status.id resources.new none 1 -1 0.5 true 'a' '' [] {} m m(1)
    loop wait('w') connection('db') password('s','k')"""
FILTERS = """default(1) optional required indent(2) nindent(2) trim to_yaml raw_yaml as_json as_yaml from_yaml
    to_json list first sort length int join items string"""
EXPRESSIONS = st.recursive(
    st.sampled_from(ATOMS.split()),
    lambda inner: (
        st.builds("({} | {})".format, inner, st.sampled_from(FILTERS.split()))
        | st.builds(
            "({} {} {})".format, inner, st.sampled_from("~ + * % ** / < == in or and if".split()), inner
        )
        | st.builds(
            str.format,
            st.sampled_from(
                [
                    "[{}, {}]",
                    "{{{}: {} }}",
                    "({})[{}]",
                    "dig({}, {})",
                    "m({}, {})",
                    "debug({}, {})",
                    "({})[{}:]",
                    "merge({}, {})",
                ]
            ),
            inner,
            inner,
        )
    ),
    max_leaves=4,
)
YAML = [
    *"\n\n \"'#[]{},|>?\t",
    "\n  ",
    "\n- ",
    ": ",
    "\nspec: ",
    "\ndata: ",
    "\nmetadata: ",
    "\n  a: ",
    "<<: ",
    "&a ",
    "*a",
    "!!str ",
    "!!int ",
    "|\n  ",
    "\n---\n",
    "\n...\n",
    "\n%YAML 1.1\n",
    "a",
    "\\",
]
HEADS = [
    doc("a"),
    doc("db"),
    doc("earlier", merge="Patch"),
    doc(None),
    doc("s", "", "Secret", "v1"),
    status_doc(""),
    *(meta_doc(kind, "") for kind in ("Context", "Conditions", "ConnectionDetails")),
]
TAGS = ["{{ @ }}"] * 6 + [
    "{% if @ %}a{% endif %}",
    "{% for x in @ %}{{ x }}{% endfor %}",
    "{% set a, b = @ %}",
    "{% include @ %}",
    "{% filter as_json %}{{ @ }}{% endfilter %}",
    "\nspec: {{ @ }}",
    "\ndata: {{ @ }}",
    "\ndata: {k: {{ @ }} }",
    "\nconditions: [{{ @ }}]",
    "\nmetadata: {{ @ }}",
    "---\nkind: {{ @ }}\napiVersion: {{ @ }}\n",
]
TAGS += [
    doc("{{ @ }}"),
    doc("b", after="{{ @ }}"),
    doc("b", ready="{{ @ }}"),
    doc("b", previous_name="{{ @ }}"),
    doc("earlier", merge="{{ @ }}"),
    doc(None, "metadata: {name: {{ @ }} }"),
]
JINJA = st.builds(
    "{{% macro m(a, b=1) %}}{{{{ a }}}}{{% endmacro %}}\n{}{}".format,
    st.sampled_from(HEADS),
    joined(
        st.sampled_from(YAML)
        | st.builds(lambda tag, value: tag.replace("@", value), st.sampled_from(TAGS), EXPRESSIONS),
        4,
    ),
)
BROKEN = [
    "{{",
    "}}",
    "{%",
    "%}",
    "{#",
    "#}",
    "-",
    "$",
    "raw",
    "endraw",
    "if ",
    "end",
    "else",
    "range ",
    ".",
    "(",
    ")",
    "|",
    " ",
    "\n",
    '"',
    "'",
    "1",
    "x",
    "/*",
    "*/",
    "\0",
    "\1",
    "é",
]
GO_ACTIONS = [
    "{{ . }}",
    "{{ .x }}",
    "{{ 1 }}",
    '{{ "a" }}',
    '{{ "" }}',
    '{{ "\\xff" }}',
    "{{ .observed.composite.resource.spec.v }}",
    "{{ toYaml .desired | nindent 2 }}",
    "\nrequirements: ",
    "\nconditions: ",
    "\nstatus: ",
]
GO_HEADS = [
    go_doc("a"),
    go_doc("db"),
    status_doc(""),
    *(
        meta_doc(kind, "", GO)
        for kind in ("Context", "ClaimConditions", "CompositeConnectionDetails", "ExtraResources")
    ),
]
GO_TEXT = st.builds(
    "{}{}".format, st.sampled_from(GO_HEADS), joined(st.sampled_from(YAML + GO_ACTIONS * 2), 7)
)
GARBAGE = joined(st.sampled_from(BROKEN))
STEPS = (
    st.builds(jinja, JINJA, debug=st.booleans(), usages=st.booleans())
    | st.builds(go, GO_TEXT)
    | st.builds(jinja, GARBAGE)
    | st.builds(go, GARBAGE)
)


@quick(400)
@given(STEPS, STRINGS)
def test_any_template_gives_a_response_or_one_fatal_result(step, v):
    sent = request(
        step, {"v": v}, observed={"db": {"spec": {"a": 1}}}, desired={"earlier": {"spec": {"a": 1}}}
    )
    assert_answered(call(sent, SETTINGS))


INPUT_FIELDS = """kind source inline template templates files configMap namespace name fileSystem dirPath
    environment key libraries values delims left right ttl options"""
INPUTS = st.dictionaries(
    st.sampled_from(INPUT_FIELDS.split()),
    st.recursive(
        DATA,
        lambda inner: (
            st.lists(inner, max_size=2)
            | st.dictionaries(st.sampled_from(INPUT_FIELDS.split()), inner, max_size=2)
        ),
        max_leaves=3,
    ),
    max_size=2,
)


@quick(100)
@given(st.sampled_from([jinja(), jinja("a: {{ 1 }}"), go(), go("a: {{ 1 }}")]), INPUTS)
def test_any_input_gives_a_response_or_one_fatal_result(base, fields):
    assert_answered(call(request(base | fields, desired={"earlier": {}}), SETTINGS))


BUSY = jinja(
    doc("db", "spec: {a: {{ resources.new.status.id }} }")
    + doc("new", after="db")
    + doc("s", "stringData: {k: {{ password('s', 'k') }} }", "Secret", "v1")
    + doc("earlier", "spec: {a: 1}", merge="Patch")
    + status_doc("{a: {{ resources.db.status.id }} }")
    + meta_doc("ConnectionDetails", "data: {a: {{ connection('db').a }} }")
    + "{% if resources.db is ready %}{% endif %}{{ debug('all', [request, unique_name('a')]) }}",
    debug=True,
    usages=True,
)
SECRET = thing("Secret", "v1")
OBJECTS = st.dictionaries(st.sampled_from(WORDS), DATA, max_size=2)


@quick(100)
@given(
    st.sampled_from([BUSY, go(go_doc("db", "spec: {{ toJson . }}"))]),
    st.lists(OBJECTS, min_size=5, max_size=5),
)
def test_objects_of_any_shape_give_a_response_or_one_fatal_result(step, objects):
    xr, db, secret, old, earlier = objects
    observed = {"db": db, "new": old, "s": SECRET | secret, "connection-details": SECRET | secret, "old": old}
    xr = {"metadata": {"name": "shop", "namespace": "team"}} | xr
    assert_answered(call(request(step, xr=xr, observed=observed, desired={"earlier": earlier})))


def wire_of(sent):
    return json_format.ParseDict(sent, fnv1.RunFunctionRequest()).SerializeToString(deterministic=True)


@quick(200)
@given(
    st.sampled_from([BUSY, go(go_doc("db", "spec: {{ toJson . }}"))]),
    st.lists(st.tuples(st.integers(0, 9999), st.integers(0, 255)), max_size=3),
)
def test_damaged_bytes_give_a_response_or_one_fatal_result(step, damage):
    wire = bytearray(
        wire_of(
            request(
                step,
                {"a": [1, True]},
                observed={"db": ready(id=1)},
                desired={"earlier": {}},
                context={"a": 1},
            )
        )
    )
    for position, byte in damage:
        wire[position % len(wire)] = byte
    fault = Function(SETTINGS).run(bytes(wire)).fault
    assert not (fault and fault.is_internal), repr(fault.__cause__)


@pytest.mark.parametrize(
    "step",
    [
        jinja(
            "{% set seen = [] %}{% macro m(v) %}{% do seen.append(v) %}a: {{ v }}{% endmacro %}"
            + "{% for n in range(20) %}\n"
            + doc(
                "a{{ n }}",
                "spec: {{- m(xr.spec.v) | nindent(2) }}\nseen: {{ seen }}\nid: {{ resources.db.status.id }}",
            )
            + "{% endfor %}{{ debug('v', xr.spec.v) }}",
            debug=True,
            usages=True,
        ),
        go(
            '{{ $s := .observed.composite.resource.spec }}{{ range until 20 }}{{ $_ := set $s "w" $s.v }}\n'
            + go_doc("a{{ . }}", "spec: {{ toYaml $s | nindent 2 }}")
            + "{{ end }}"
        ),
    ],
    ids=["jinja", "go"],
)
def test_concurrent_calls_never_see_each_others_data(step):
    wires = [wire_of(request(step, {"v": f"v-{n}"}, observed={"db": ready(id=n)})) for n in range(32)]
    function, interval = Function(), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            together = list(pool.map(function.run, wires))
    finally:
        sys.setswitchinterval(interval)
    for wire, outcome in zip(wires, together, strict=True):
        assert outcome.fault is None
        assert read_response(outcome.response) == read_response(function.run(wire).response)


def block(opening, closing, passes):
    """Lines of a template, and what they leave, for a block around other lines. Each tag may have Helm's dash."""

    def around(inner, dashes):
        first, last = (f"{{%{dash} {tag} %}}" for dash, tag in zip(dashes, (opening, closing), strict=True))
        return [first, *inner[0], last], inner[1] * passes

    return around


BLOCKS = [block("if true", "endif", 1), block("if false", "endif", 0), block("for _ in [1, 2]", "endfor", 2)]
LEAVES = [(["a"], ["a"]), (["{{ 'b' }}"], ["b"]), (["c{% if true %}d{% endif %}"], ["cd"])]
LEAVES += [([tag], []) for tag in ("{% set x = 1 %}", "{%- set x = 1 %}", "{# note #}", "{#- note #}")]
LINES = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: (
        st.builds(lambda one, two: (one[0] + two[0], one[1] + two[1]), inner, inner)
        | st.builds(
            lambda around, *rest: around(*rest),
            st.sampled_from(BLOCKS),
            inner,
            st.sampled_from([("", ""), ("-", "-"), ("-", ""), ("", "-")]),
        )
    ),
    max_leaves=5,
)


@quick(200)
@given(LINES)
def test_lines_of_tags_leave_nothing_in_any_mix_of_styles(lines):
    written, left = (["first", *part, "last"] for part in lines)
    reply = run(doc("a", "spec: |-\n  " + "\n  ".join(written)))
    assert reply.resources["a"]["spec"].split("\n") == left
