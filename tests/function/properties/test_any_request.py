"""Any template, input, object or damaged request gives a response or one fatal result."""

from hypothesis import given
from hypothesis import strategies as st

from fn_templating.function.function import Function
from fn_templating.function.settings import Settings
from fn_templating.limits import Limits
from tests.function.properties.kit import STRINGS, joined, quick, wire_of
from tests.harness import (
    GO,
    call,
    doc,
    go,
    go_doc,
    jinja,
    meta_doc,
    ready,
    request,
    status_doc,
    thing,
)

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
