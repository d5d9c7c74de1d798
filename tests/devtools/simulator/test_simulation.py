"""Made-up values, values that the user gives instead, and how a simulation ends."""

import ipaddress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft4Validator

from fn_templating.devtools.simulator.made_up import Field, shaped
from fn_templating.devtools.simulator.simulation import simulate
from tests.devtools.kit import (
    XR,
    cluster,
    composition,
    doc,
    fields,
    printed,
    render,
    run,
    thing,
    write,
    xr_status,
)

VPC = thing("a", "VPC", "ec2.aws.upbound.io/v1beta1", spec={"forProvider": {"region": "eu-north-1"}})


def value_of(*path, schema=None):
    return shaped(Field("net", VPC, ("status", *path)), schema)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("arn", "arn:aws:ec2:eu-north-1:123456789012:vpc/net-arn"),
        ("roleARN", "arn:aws:iam::123456789012:role/net-role-arn"),
        ("subnetIds", ["net-subnet-id-1", "net-subnet-id-2", "net-subnet-id-3"]),
        ("availabilityZones", ["eu-north-1a", "eu-north-1b", "eu-north-1c"]),
        ("ownerId", "123456789012"),
        ("dnsName", "net-dns-name.example.org"),
        ("tags", {}),
        ("port", 443),
        ("id", "net-id"),
        ("dns", "net-dns"),
        ("address", "net-address"),
    ],
)
def test_a_name_suggests_a_shape(name, value):
    assert value_of(name) == value


def test_the_schema_overrules_the_name():
    assert value_of("subnetIds", schema={"type": "string"}) == "net-subnet-ids"
    assert ipaddress.ip_address(value_of("arn", schema={"type": "string", "format": "ipv4"}))


NAMES = st.sampled_from(
    ["id", "ids", "arn", "port", "ports", "tags", "enabled", "cidrBlocks", "list", "x", "9"]
)
LEAVES = [
    *({"type": kind} for kind in ("string", "boolean", "number")),
    {"type": "integer", "minimum": 5, "maximum": 9},
    {"type": "string", "enum": ["a"]},
]
SCHEMAS = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: (
        st.dictionaries(NAMES, inner).map(lambda members: fields(**members))
        | st.tuples(inner, st.integers(0, 4)).map(
            lambda p: {"type": "array", "items": p[0], "minItems": p[1], "maxItems": p[1]}
        )
    ),
    max_leaves=5,
)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(NAMES, SCHEMAS)
def test_a_made_up_value_fits_its_schema(name, schema):
    Draft4Validator(schema).validate(value_of(name, schema=schema))


def test_items_that_are_read_by_index_differ():
    made = cluster(
        doc("net") + doc("b", "spec: {{ [resources.net.status.ids[0], resources.net.status.ids[1]] }}")
    )
    simulate(made)
    assert made.resources["b"]["spec"] == ["net-id-1", "net-id-2"]


GUARDED = doc("net", "spec: {writeConnectionSecretToRef: {name: s, namespace: x}}") + (
    '{% if resources.net.status.phase == "Up" %}\n'
    + doc("b", "spec: {id: {{ resources.net.status.id }}, port: {{ connection('net').port }} }")
    + "{% endif %}\n"
)


def test_the_project_gives_values_by_key_and_by_kind(tmp_path):
    made_up = {
        "Thing": {"status": {"phase": "Up", "id": "of-the-kind"}},
        "net": {"status": {"id": "of-the-key"}, "connection": {"port": 5432}},
    }
    write(tmp_path, "fn-templating.yaml", {"madeUp": made_up})
    assert printed(render(tmp_path, GUARDED, "--simulate", "--yaml"))[1]["spec"] == {
        "id": "of-the-key",
        "port": "5432",
    }


def play(folder, template, *steps, flags=()):
    scenario = {"name": "s", "composition": composition(template), "xr": XR, "steps": list(steps)}
    return run("test", write(folder, "a.test.yaml", scenario), *flags)


def test_a_misspelt_entry_of_made_up_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, "fn-templating.yaml", {"madeUp": {"netwrok": {}, "Thing": {}, "of-another-xr": {}}})
    problem = "madeUp has 'netwrok', which is no resource's key or kind"
    rendered = render(tmp_path, doc("network"), "--simulate")
    assert (rendered.exit_code, rendered.stderr.count("madeUp has")) == (0, 1)
    assert f"{problem} here; did you mean 'network'?" in rendered.stderr

    step = {"simulate": True, "expect": {"ready": True}}
    assert play(tmp_path, doc("network"), step).exit_code == 0
    whole = run("test")
    assert (whole.exit_code, whole.output.count("madeUp has"), problem in whole.output) == (1, 1, True)

    other = {"composition": composition(doc("netwrok")), "xr": XR, "steps": [step]}
    write(tmp_path, "other.test.yaml", other)
    assert run("test").exit_code == 0


def test_a_first_step_gives_values_to_resources_that_are_yet_to_come(tmp_path):
    step = {
        "status": {"net": {"phase": "Up", "id": "mine"}, "b": {"late": 1}},
        "simulate": True,
        "expect": {"ready": True, "resources": {"b": {"spec": {"id": "mine"}, "status": {"late": 1}}}},
    }
    result = play(tmp_path, GUARDED, step)
    assert result.exit_code == 0, result.output
    step["status"]["nett"] = {"id": "lost"}
    assert "there is no resource nett" in play(tmp_path, GUARDED, step).output


def test_a_snapshot_keeps_the_plain_values_that_it_was_taken_with(tmp_path):
    template = doc("role") + doc("b", "spec: {arn: {{ resources.role.status.arn }} }")
    step, stored = {"simulate": True, "expect": {"snapshot": True}}, tmp_path / "a.snap.yaml"
    play(tmp_path, template, step, flags=["--update"])
    arn = "arn:aws:example:us-east-1:123456789012:thing/role-arn"
    assert arn in stored.read_text()
    assert play(tmp_path, template, step).exit_code == 0
    stored.write_text(plain := stored.read_text().replace(arn, "role-arn"))
    assert play(tmp_path, template, step).exit_code == 0
    play(tmp_path, template, step, flags=["--update"])
    assert stored.read_text() == plain
    assert play(tmp_path, template.replace("{arn:", "{other:"), step).exit_code == 1


def test_a_stuck_simulation_names_the_field_that_a_condition_needs(tmp_path):
    result = render(tmp_path, GUARDED + doc("c", after="b"), "--simulate")
    assert result.exit_code == 1
    assert "status.phase of net" in result.stderr


def test_a_computed_field_is_not_named(tmp_path):
    template = doc("net") + doc(
        "b", "spec: {a: {{ resources.net.status[xr.metadata.name | upper] | default(1) }} }"
    )
    result = render(tmp_path, template, "--simulate")
    assert result.exit_code == 0
    assert "SHOP" not in result.output


def test_a_long_chain_through_the_status_settles(tmp_path):
    links = ", ".join(f"f{n + 1}: {{{{ xr.status.f{n} | default(0) }}}}" for n in range(30))
    xr = printed(render(tmp_path, xr_status(f"{{f0: 1, {links} }}"), "--simulate", "--yaml"))[0]
    assert xr["status"]["f30"] == 1


def test_a_chain_past_the_limit_is_not_blamed_on_randomness(tmp_path, monkeypatch):
    monkeypatch.setattr("fn_templating.devtools.simulator.simulation._MOST_PASSES", 12)
    chain = doc("r0") + "".join(doc(f"r{n + 1}", after=f"r{n}") for n in range(20))
    result = render(tmp_path, chain, "--simulate")
    assert "still makes progress after 12 passes" in result.stderr
    assert "random" not in result.stderr


def test_a_value_that_feeds_on_itself_is_named(tmp_path):
    result = render(tmp_path, xr_status("{turns: {{ (xr.status.turns | default(0)) + 1 }} }"), "--simulate")
    assert "the last still wrote the XR (status.turns)" in result.stderr
