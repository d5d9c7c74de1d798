"""What commands say holds no secret, steers no terminal and commands no CI runner."""

import re

import pytest

from tests.devtools.kit import XR, composition, doc, observed, printed, render, run, step, thing, write

SECRET = "zq7-xj9&w4"
CREDENTIAL = thing("cloud", "Secret", "v1", {"namespace": "ns"}, stringData={"k": SECRET})
HOSTILE = "a\x1b[2J\x1b[31m\x9b1m\r\u202e\n::error::b\n  ::stop-commands::c ##[error]d ##vso[task.complete]"


def with_credential(template):
    reference = {"name": "c", "source": "Secret", "secretRef": {"namespace": "ns", "name": "cloud"}}
    return step(template.replace("@", "credentials.c.k[::-1]"), credentials=[reference])


@pytest.mark.parametrize("view", ["-c", "--simulate", "--graph", "--mermaid", "--diff"])
def test_render_says_no_secret_of_a_key_or_a_wait(tmp_path, view):
    template = (
        doc("u-{{ @ }}", "spec: {a: {{ resources.net.status.id }} }")
        + doc("net", "spec: {p: {{ @ }} }" if view != "-c" else "")
        + doc("late", "spec: {{ wait('for ' ~ @) }}")
    )
    files = {
        "function_credentials": [CREDENTIAL],
        "observed_resources": [observed("net", spec={"p": "before"})],
    }
    result = render(tmp_path, with_credential(template), view, **files)
    assert "redacted" in result.output
    assert not re.search("9jx|7qz|before", result.output)


def play(folder, template, expect, *arguments):
    write(folder, "xr.yaml", XR)
    write(folder, "secret.yaml", CREDENTIAL)
    write(folder, "composition.yaml", composition(with_credential(template)))
    head = "composition: composition.yaml\nxr: xr.yaml\ncredentials: secret.yaml\n"
    write(folder, "app.test.yaml", f"{head}steps:\n- expect: {expect}\n")
    result = run("test", folder, "--junit", folder / "junit.xml", *arguments)
    return result.exit_code, result.output + (folder / "junit.xml").read_text()


@pytest.mark.parametrize(
    "expect",
    [
        "{keys: []}",
        "{waiting: {late: other}}",
        "{resources: {a: {spec: {p: 0ld-secret}}}}",
        "{resources: {a: {spec: {p: {$matches: ^x}}}}}",
        "{resources: {a: {spec: {}}}}",
        "{resources: {a: {spec: {all: []}}}}",
        "{resources: {a: {spec: {text: x}}}}",
        "{resources: {s: {stringData: {k: 0ld-secret}}}}",
        "{resources: {s: {data: {}}}}",
        "{connection: {k: 0ld-secret}}",
    ],
)
def test_a_failed_expectation_shows_no_secret(tmp_path, expect):
    template = (
        doc("a", "spec: {p: {{ @ }}, all: [{{ @[:4] }}], text: {{ 'x\\n' * 99 ~ @ }} }")
        + doc("{{ @ }}")
        + doc("late", "spec: {{ wait(@) }}")
        + doc("s", "stringData: {k: 7qz}", "Secret", "v1")
        + "---\napiVersion: meta.templating.fn.crossplane.io/v1alpha1\nkind: ConnectionDetails\ndata: {k: 7qz}"
    )
    status, said = play(tmp_path, template, expect)
    assert status == 1
    assert "app.test.yaml:5" in said
    assert not re.search("9jx|7qz|4w&|N3F6|0ld-secret", said)


def test_a_snapshot_that_differs_shows_neither_secret_but_does_show_the_rest(tmp_path):
    before = doc("a", "spec: {p: {{ @ | upper }}, size: 1}")
    assert play(tmp_path, before, "{snapshot: true}", "--update")[0] == 0
    status, said = play(tmp_path, doc("a", "spec: {p: {{ @ }}, size: 2}"), "{snapshot: true}")
    assert status == 1
    assert "+  size: 2" in said
    assert "+  p: (hidden, new)" in said
    assert "9jx" not in said.lower()


def assert_inert(text):
    assert not re.search("[\x1b\x9b\r\u202e]", text)
    assert not re.search(r"(?m)^\s*::|##\w*\[", text)


@pytest.mark.parametrize("view", ["-x", "--simulate", "--graph", "--mermaid", "--diff"])
@pytest.mark.parametrize(
    "template",
    [
        "{{ fail(xr.spec.v) }}",
        "{{ warn(xr.spec.v) }}{{ debug(xr.spec.v, 1) }}",
        "{{ wait(xr.spec.v) }}",
        doc("{{ xr.spec.v }}", "spec: {v: {{ xr.spec.lines }} }"),
    ],
)
def test_an_xrs_text_is_only_text(tmp_path, template, view):
    xr = XR | {"spec": {"v": HOSTILE, "lines": "a\n::error::b\n"}}
    result = render(tmp_path, template, view, xr=xr, observed_resources=[observed("old")])
    assert result.output
    assert_inert(result.output.replace("\u202e", "") if view == "-x" else result.output)


def test_the_yaml_keeps_such_text_exactly(tmp_path):
    spec = {"v": HOSTILE, "::error::key": "x\n ::error::y\n", "w": "###[group]"}
    result = render(tmp_path, doc("a", "spec: {{ xr.spec }}"), xr=XR | {"spec": spec})
    assert printed(result)[1]["spec"] == spec
    assert not re.search(r"(?m)^\s*::|##\w*\[|\x1b", result.stdout)


def test_our_own_colours_still_reach_a_terminal(tmp_path):
    xr = write(tmp_path, "xr.yaml", XR | {"spec": {"v": "\x1b[31mred"}})
    result = run("render", xr, write(tmp_path, "c.yaml", composition("{{ fail(xr.spec.v) }}")), color=True)
    assert "\x1b[31m\x1b[1merror:\x1b[0m" in result.stderr
    assert "\\x1b[31mred" in result.stderr
