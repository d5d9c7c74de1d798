"""The operators and globs of a scenario's expectations."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fn_templating.data.yaml import dump
from fn_templating.devtools.scenarios.matching import mismatches
from fn_templating.devtools.simulator.secrets import SeenSecrets
from tests.cli.test_test import assert_passes, play
from tests.devtools.kit import doc

SPEC = """
spec:
  team: shop
  policy: '{"Statement": [{"Effect": "Deny"}, {"Effect": "Allow", "Action": ["get", "put"]}], "n": 1}'
  config: "port: 80\\nhosts: [a, b]"
  stream: "a: 1\\n---\\nb: 2"
  broken: "a: [1"
  pairs: [[1, 2], [3]]
  workflow: {$json: literal}
"""
TEMPLATE = doc("app-a", SPEC) + doc("app-b", "spec: {team: shop}") + doc("other", "spec: {team: bank}")


def expecting(folder, resources, template=TEMPLATE):
    return play(folder, f"- expect:\n    resources:\n      {resources}", template=template)


@pytest.mark.parametrize(
    "spec",
    [
        "policy: {$json: {'n': 1, absent: null}}",
        "policy: {$json: {Statement: {$contains: {Effect: Allow, Action: {$contains: put}}}}}",
        "policy: {$json: {Statement: {$contains: [{Effect: Allow}, {Effect: {$matches: ^D}}]}}}",
        "config: {$yaml: {port: 80, hosts: {$contains: [b, a]}}}",
        "stream: {$yaml: [{a: 1}, {b: 2}]}",
        "pairs: {$contains: [[3]]}",
        "workflow: {$json: literal}",
    ],
)
def test_an_operator_matches(tmp_path, spec):
    assert_passes(expecting(tmp_path, f"app-a: {{spec: {{{spec}}}}}"))


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("policy: {$json: {'n': '1'}}", 'n: expected "1", found 1'),
        ("policy: {$json: {Statment: []}}", "did you mean 'Statement'?"),
        (
            "policy: {$json: {Statement: {$contains: {Effect: Deny, Action: [get, put]}}}}",
            "a list that contains",
        ),
        ("config: {$json: {port: 80}}", 'expected a string of JSON, found "port: 80'),
        ("broken: {$yaml: {a: null}}", 'expected a string of YAML, found "a: [1" ('),
        ("missing: {$yaml: {a: null}}", "expected a string of YAML, found nothing"),
        ("pairs: {$json: {a: 1}}", "expected a string of JSON, found [[1, 2], [3]]"),
        ("config: {$yaml: {hosts: {$contains: [a, c]}}}", 'a list that contains "c", found ["a", "b"]'),
        ("missing: {$contains: a}", 'a list that contains "a", found nothing'),
        ("team: {$contains: sho}", "for a part of a string, use $matches"),
        ("pairs: {$contains: []}", "names no item"),
        ("pairs: {$contain: [[3]]}", "is one of $matches, $contains, $json, $yaml"),
        ("pairs: {$contains: [[3]], other: 1}", "an operator is the only key of its map"),
    ],
)
def test_an_operator_can_fail_and_cites_its_line(tmp_path, spec, message):
    result = expecting(tmp_path, f"app-a: {{spec: {{{spec}}}}}")
    assert result.exit_code == 1
    assert message in result.stdout
    assert "app.test.yaml:6" in result.stdout


def test_a_glob_covers_every_resource_that_it_fits(tmp_path):
    assert_passes(expecting(tmp_path, "{'app-*': {spec: {team: shop}}, '*': {kind: Thing}}"))
    result = expecting(tmp_path, "'*': {spec: {team: bank}}")
    assert [key for key in ("app-a", "app-b", "other") if f"in {key}, expected" in result.stdout] == [
        "app-a",
        "app-b",
    ]


def test_a_glob_that_fits_nothing_fails(tmp_path):
    result = expecting(tmp_path, "'db-*': {kind: Thing}")
    assert "no resource has such a key; found app-a, app-b, other" in result.stdout


def test_a_key_with_a_star_in_it_means_only_that_resource(tmp_path):
    template = doc("*.shop", "spec: {wild: true}") + doc("www.shop")
    assert_passes(expecting(tmp_path, "'*.shop': {spec: {wild: true}}", template))


@pytest.mark.parametrize(
    "wanted",
    [
        "{$json: {hunter-key: other}}",
        "{$json: {hunter-kez: a}}",
        "{$json: [1]}",
        "{$json: {list: {$contains: other}}}",
        "{$yaml: {list: []}}",
        "{$contains: other}",
    ],
)
def test_nothing_inside_a_secret_is_shown(tmp_path, wanted):
    body = """stringData: {config: '{"hunter-key": "swordfish", "list": ["swordfish"]}'}"""
    result = expecting(
        tmp_path, f"auth: {{stringData: {{config: {wanted}}}}}", doc("auth", body, "Secret", "v1")
    )
    assert result.exit_code == 1
    assert "swordfish" not in result.output
    assert ("hunter-key" in result.output) == ("hunter-key" in wanted)


def test_an_operator_applies_to_a_connection_detail(tmp_path):
    template = "apiVersion: meta.templating.fn.crossplane.io/v1alpha1\nkind: ConnectionDetails\ndata: {config: 'a: 1'}"
    assert_passes(play(tmp_path, "- expect: {connection: {config: {$yaml: {a: 1}}}}", template=template))
    assert (
        play(tmp_path, "- expect: {connection: {config: {$yaml: {a: 2}}}}", template=template).exit_code == 1
    )


WORDS = st.text("abno01 :#\n", max_size=4)
DATA = st.recursive(
    st.booleans() | st.integers(-99, 99) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(DATA, min_size=1, max_size=3))
def test_data_matches_its_own_text_and_a_list_contains_its_items(items):
    def matches(wanted, found):
        return not any(mismatches(wanted, found, (), SeenSecrets()))

    for operator, text in (("$json", json.dumps(items)), ("$yaml", dump(items))):
        assert matches({operator: items}, text)
        assert matches({operator: {"$contains": items[::-1]}}, text)
        assert not matches({operator: {"$contains": [*items, "missing"]}}, text)
