"""Our annotations count in a map that the template spells out, and never in one from the request."""

import pytest

from tests.harness import OURS, doc, jinja, run, spec_of, thing

NAME = f"{OURS}/name"
HEAD = "---\napiVersion: example.org/v1\nkind: Thing\n"
USERS = {"metadata": {"name": "shop", "annotations": {NAME: "theirs", "team": "t"}}}


@pytest.mark.parametrize(
    "metadata",
    [
        "metadata: {{ {'annotations': {'@': 'repo'} } }}",
        "metadata:\n  annotations: {{ {'@': 're' ~ 'po'} | deep_copy }}",
        "metadata:\n  annotations:\n    <<: {{ {'@': 'repo'} }}",
        "metadata:\n  annotations: {{- {'@': 'repo'} | to_yaml | nindent(4) }}",
        "metadata:\n  annotations: {{ xr.metadata.annotations | merge({'@': 'repo'}) }}",
        "{% set key = '@' %}\nmetadata:\n  annotations: {{ {key: 'repo'} }}",
        "{% set ours = '" + OURS + "' %}\nmetadata:\n  annotations: {{ {ours ~ '/name': 'repo'} }}",
        "{% set ours = '" + OURS + "/' %}\nmetadata:\n  annotations: {{ {ours + 'name': 'repo'} }}",
        "{% set a %}@: {{ 'repo' }}{% endset %}\nmetadata:\n  annotations: {{ a | from_yaml | merge({}) }}",
        "{% set a = {} %}{% do a.update({'@': 'repo'}) %}\nmetadata:\n  annotations: {{ a }}",
        "metadata:\n  annotations:\n{% for k, v in {'@': 'repo'}.items() %}\n    {{ k }}: {{ v }}\n{% endfor %}",
    ],
)
def test_a_name_counts_however_the_map_is_printed(metadata):
    resources = run(HEAD + metadata.replace("@", NAME), xr=USERS).resources
    assert list(resources) == ["repo"]
    assert NAME not in str(resources["repo"])


def test_the_others_count_too():
    directives = {f"{OURS}/after": ["db"], f"{OURS}/ready": True, f"{OURS}/protect": True}
    template = doc("db") + HEAD + f"metadata:\n  annotations:\n    {NAME}: a\n    <<: {{{{ {directives} }}}}"
    assert run(template).keys == ["db"]
    reply = run(template, observed={"db": {}, "a": {}})
    assert reply.resources["a"] == thing(metadata={"annotations": {f"{OURS}/protect": "true"}})
    assert reply.readiness["a"] is True


@pytest.mark.parametrize(
    "annotations",
    [
        "xr.metadata.annotations",
        "xr.metadata.annotations | to_json | from_json | merge({'a': 'b'})",
        "{'" + OURS + "/' ~ xr.metadata.name.replace('shop', 'name'): 'theirs'}",
    ],
)
def test_one_from_the_request_does_not(annotations):
    assert run(f"{HEAD}metadata:\n  annotations: {{{{ {annotations} }}}}", xr=USERS).keys == [
        "thing.example.org"
    ]


@pytest.mark.parametrize(
    ("annotations", "message"),
    [
        ("{'@': 'repo'} | merge(xr.metadata.annotations)", "did not give it this value"),
        ("[['@', 'repo']] | from_entries", "did not give it this value"),
        ("{'@': xr.spec.key | optional}", "key is empty"),
        ("{'@s': 'repo'}", "did you mean 'name'"),
    ],
)
def test_a_name_is_never_dropped_or_taken_over_in_silence(annotations, message):
    template = f"{HEAD}metadata:\n  annotations: {{{{ {annotations.replace('@', NAME)} }}}}"
    assert message in run(template, xr=USERS).fatal


def test_a_key_that_is_printed_in_part_is_not_dropped_in_silence():
    template = f"{{% set ours = '{OURS}' %}}\n{HEAD}metadata:\n  annotations:\n    {{{{ ours }}}}/name: repo"
    assert "did not give it this value" in run(template).fatal


def test_in_a_block_that_becomes_text_they_are_ordinary_keys():
    block = f"{{% set a %}}\n{NAME}: a\n{OURS}/ready: true\n{{% endset %}}\n"
    texts = spec_of(block + "spec: [{{ a | as_json }}, {{ a | as_yaml }}]")
    assert texts == [f'{{"{NAME}":"a","{OURS}/ready":true}}', f"{NAME}: a\n{OURS}/ready: true"]


@pytest.mark.parametrize(
    "annotations",
    [
        "{'@': 'repo'} | to_json | from_json",
        "({'a': [{'@': 'repo'}]} | to_yaml | from_yaml).a[0]",
        "{'@': 'repo'} | to_json | b64encode | b64decode | from_yaml_all | first",
        "('@: ' ~ xr.metadata.name) | from_yaml",
        "block | as_json | from_json",
        "file_text('_part') | replace('repo', 'other') | from_yaml",
    ],
)
def test_one_that_went_through_text_is_not_dropped_in_silence(annotations):
    main = f"{{% set block %}}@: repo{{% endset %}}\n{HEAD}metadata:\n  annotations: {{{{ {annotations} }}}}"
    files = {"main": main.replace("@", NAME), "_part": f"{NAME}: repo"}
    assert "did not give it this value" in run(jinja(inline={"files": files})).fatal


def test_a_user_cannot_cause_that_fault():
    annotations = f"([{{'{OURS}/ready': true}}, xr.metadata.annotations] | to_json | from_json)[1]"
    assert run(f"{HEAD}metadata:\n  annotations: {{{{ {annotations} }}}}", xr=USERS).keys == [
        "thing.example.org"
    ]
