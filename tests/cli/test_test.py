"""The test command."""

from xml.etree import ElementTree

import pytest

from fn_templating.data.yaml import load_all
from tests.devtools.kit import NETWORK, XR, composition, config_map, doc, operation, run, write, xrd

HEAD = "composition: composition.yaml\nxr: xr.yaml\n"
SECRET = doc("auth", "stringData: {user: admin, p: {{ password('auth', 'p') }} }", "Secret", "v1")
COUNTED = "{% for i in range(xr.spec.size) %}\n" + doc("r{{ i }}") + "{% endfor %}"


def play(folder, steps, *arguments, template=NETWORK, head=HEAD):
    write(folder, "xr.yaml", XR)
    write(folder, "composition.yaml", composition(template))
    write(folder, "app.test.yaml", f"{head}steps:\n{steps}\n")
    return run("test", folder, *arguments)


def assert_passes(result):
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (0, "1 passed, 0 failed"), result.output


def test_a_whole_lifecycle_passes(tmp_path):
    steps = """
- expect:
    keys: [net]
    created: [net]
    waiting: {subnet: status.id of net}
    ready: false
    status: {network: null}
    conditions: {Rendered: {status: False, reason: Waiting, message: subnet}}
    warnings: []
- status: {net: {id: n-1}}
  ready: [net]
  expect:
    waiting: []
    unready: [subnet]
    resources: {subnet: {spec: {network: n-1}, metadata: {name: {$matches: '^shop-[0-9a-f]{12}$'}}}}
- ready: [subnet]
  expect: {ready: true, status: {network: n-1}}
- status: {net: {id: null}}
  unready: [net]
  xr: {spec: {size: 3}}
  expect: {kept: [subnet], changed: [net], resources: {net: {spec: {size: 3}}}}
- delete: [subnet]
  simulate: true
  expect: {created: [subnet], ready: true}
- xr: {spec: {size: null}}
  expect: {error: xr.spec.size is absent, keys: [net, subnet]}
"""
    assert_passes(play(tmp_path, steps))


@pytest.mark.parametrize(
    ("expect", "message"),
    [
        ("keys: [subnet]", "keys: missing: subnet; not expected: net"),
        ("created: []", "created: not expected: net"),
        ("changed: [net]", "changed: missing: net"),
        ("deleted: [net]", "deleted: missing: net"),
        ("kept: [net]", "kept: missing: net"),
        ("unready: []", "unready: not expected: net"),
        ("waiting: []", "waiting: not expected: subnet"),
        ("waiting: {subnet: status.arn}", "found one for status.id of net"),
        ("ready: true", "ready: expected true, but it is not; unready: net; waiting: subnet"),
        ("resources: {subnet: {}}", "there is no such resource (it waits for status.id of net)"),
        ("resources: {net: {spec: {size: '2'}}}", 'resources.net.spec.size: expected "2", found 2'),
        ("resources: {net: {metadata: {generation: true}}}", "expected true, found 1"),
        ("resources: {net: {spec: {sise: 2}}}", "found nothing (did you mean 'size'?)"),
        ("resources: {net: {spec: {size: null}}}", "expected nothing, found 2"),
        ("resources: {net: {spec: {}}}", 'expected {}, found {"size": 2}'),
        ("resources: {net: {kind: {$matches: ^X}}}", 'a string that matches ^X, found "Thing"'),
        ("resources: {net: {metadata: {ownerReferences: []}}}", "expected a list of 0, found 1"),
        ("status: {network: n-1}", 'status.network: expected "n-1", found nothing'),
        ("connection: {port: 5432}", 'connection.port: expected "(hidden)", found nothing'),
        ("context: {a: 1}", "context.a: expected 1, found nothing"),
        ("conditions: {Rendered: {status: True}}", 'expected "True", found "False"'),
        ("conditions: {Rendered: {status: False, message: nope}}", 'expected it to say "nope"'),
        ("conditions: {Other: {status: True}}", "the XR has only"),
        ("results: [hello]", 'results[0]: none says "hello"'),
        ("warnings: [hello]", 'warnings[0]: none says "hello"'),
        ("error: boom", 'expected an error that says "boom", found none'),
        ("snapshot: true", "--update writes it"),
    ],
)
def test_every_expectation_can_fail_and_cites_its_line(tmp_path, expect, message):
    result = play(tmp_path, f"- name: first\n  expect:\n    {expect}")
    assert result.exit_code == 1
    assert 'in "first":' in result.stdout
    assert "app.test.yaml:6: " in result.stdout
    assert message in result.stdout


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        (
            "- expect: {raedy: true}",
            ":4: steps[0].expect.raedy is not a known field\n       hint: did you mean 'ready'?",
        ),
        ("- stauts: {}\n  expect: {ready: true}", "did you mean 'status'?"),
        ("- name: a", "steps[0].expect is missing"),
        ("- expect:\n  ready: true", "steps[0].expect is empty"),
        ("- expect: {}", "steps[0].expect expects nothing"),
        ("- expect: {snapshot: false}", "expects nothing"),
        ("- expect: {resources: {}}", "steps[0].expect.resources is empty"),
        ("- expect: {resources: {nett: null}}", "resources.nett must be a map, not null"),
        ("- expect: {error: ''}", "steps[0].expect.error is empty"),
        ("- expect: {ready: 'true'}", "must be true or false, not a string"),
        ("- expect: {keys: net}", "must be a list, not a string"),
        ("- expect: {ready: true}\n  expect: {ready: false}", ":5: expect is given twice"),
        (
            "- {name: a, expect: {ready: false}}\n- {name: a, expect: {ready: false}}",
            "the name of an earlier step too",
        ),
        ("- ready: [net]\n  expect: {ready: false}", ":4: there is no resource net"),
        ("- requiredResources: gone.yaml\n  expect: {ready: false}", ":4: cannot read"),
        ("- xr: {size: 3}\n  expect: {ready: false}", ":4: steps[0].xr.size is not a part of an XR"),
        ("- status: {net: {status: {atProvider: {}}}}\n  expect: {ready: false}", "would be status.status"),
        ("  []", "steps is empty"),
        ("- [", "invalid YAML"),
    ],
)
def test_a_scenario_that_is_wrong_or_checks_nothing_fails(tmp_path, steps, message):
    result = play(tmp_path, steps)
    assert result.exit_code == 1
    assert message in result.stdout


@pytest.mark.parametrize(
    ("template", "steps", "message"),
    [
        ("a: 1\nb: {{ xr.nope }}", "- expect: {keys: []}", "> 2 | b: {{ xr.nope }}"),
        (
            COUNTED,
            "- expect: {ready: false}\n- {xr: {spec: {size: 1}}, expect: {keys: [r0]}}",
            "deleted: not expected: r1",
        ),
        ("{{ warn('careful') }}", "- expect: {warnings: []}", "warnings: not expected: "),
        (
            doc("a", "spec: {v: {{ (resources.a.spec.v | default(0)) + 1 }} }"),
            "- expect: {keys: [a]}",
            "has not settled",
        ),
    ],
)
def test_what_nobody_expected_fails(tmp_path, template, steps, message):
    result = play(tmp_path, steps, template=template)
    assert result.exit_code == 1
    assert message in result.stdout


def test_an_xrd_validates_edits_of_the_xr(tmp_path):
    write(tmp_path, "xrd.yaml", xrd())
    steps = "- {xr: {spec: {sise: 1}}, expect: {error: spec.sise is not declared}}"
    assert_passes(play(tmp_path, steps, template=doc("a"), head=f"{HEAD}xrd: xrd.yaml\n"))


def test_steps_set_connection_details_and_looked_up_objects(tmp_path):
    url = "{{ lookup('v1', 'ConfigMap', name='c', namespace='a').data.host }}:{{ connection('db').port }}"
    template = doc("db", "spec: {writeConnectionSecretToRef: {name: db, namespace: a}}")
    template += doc("app", f"spec:\n  url: {url}")
    write(tmp_path, "map.yaml", config_map("c", "a", host="h"))
    steps = """
- expect: {waiting: [app]}
- connection: {db: {port: 5432}}
  requiredResources: map.yaml
  expect: {resources: {app: {spec: {url: "h:5432"}}}}
- removeRequiredResources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: a}}]
  expect: {kept: [app]}
"""
    assert_passes(play(tmp_path, steps, template=template))


def test_an_operation_is_tested_by_its_resources_and_output(tmp_path):
    output = "---\napiVersion: meta.templating.fn.crossplane.io/v1alpha1\nkind: Output\ndata: {count: 1}"
    write(tmp_path, "op.yaml", operation(doc("a", "  name: a") + output))
    head = "operation: op.yaml\n"
    assert_passes(play(tmp_path, "- expect: {keys: [a], output: {compose: {count: 1}}}", head=head))
    assert (
        "ready does not apply to an Operation" in play(tmp_path, "- expect: {ready: false}", head=head).stdout
    )


def test_snapshots_are_written_on_request_repeat_with_their_passwords_and_show_a_diff(tmp_path):
    steps = "- expect: {snapshot: true, resources: {auth: {stringData: {user: admin}}}}"
    snapshot = tmp_path / "app.snap.yaml"
    assert "updated" in play(tmp_path, steps, "--update", template=SECRET).stdout
    (stored,) = load_all(snapshot.read_text())
    assert len(stored["scenario 1"]["step 1"]["resource auth"]["stringData"]["p"]) >= 16
    snapshot.write_bytes(snapshot.read_bytes().replace(b"\n", b"\r\n"))
    assert_passes(play(tmp_path, steps, template=SECRET))
    result = play(tmp_path, "- expect: {snapshot: true}", template=SECRET.replace("admin", "root"))
    assert result.exit_code == 1
    assert "-  user: (hidden, old)\n       +  user: (hidden, new)" in result.stdout


def test_update_keeps_the_snapshots_of_a_failing_scenario_and_drops_unused_ones(tmp_path):
    play(tmp_path, "- expect: {snapshot: true}", "--update")
    before = (tmp_path / "app.snap.yaml").read_text()
    assert play(tmp_path, "- expect: {snapshot: true, keys: []}", "--update", template=SECRET).exit_code == 1
    assert (tmp_path / "app.snap.yaml").read_text() == before
    play(tmp_path, "- expect: {keys: [net]}", "--update")
    assert not (tmp_path / "app.snap.yaml").exists()


def test_junit_has_a_case_for_each_scenario(tmp_path):
    steps = f'- expect: {{keys: [net]}}\n---\nname: "b <\\e>"\n{HEAD}steps:\n- expect: {{keys: []}}'
    assert play(tmp_path, steps, "--junit", tmp_path / "out/junit.xml").exit_code == 1
    root = ElementTree.parse(tmp_path / "out/junit.xml").getroot()
    assert (root.get("tests"), root.get("failures")) == ("2", "1")
    first, second = root.iter("testcase")
    assert (first.get("name"), len(first)) == ("scenario 1", 0)
    assert "keys: not expected: net" in second.find("failure").text


def test_finding_no_scenario_fails(tmp_path):
    write(tmp_path, ".hidden/a.test.yaml", "a: 1")
    result = run("test", tmp_path)
    assert (result.exit_code, "there is no scenario in" in result.stderr) == (1, True)
    write(tmp_path, "deep/er/a.test.yaml", "# later\n")
    result = run("test", tmp_path)
    assert (result.exit_code, "holds no scenario" in result.stdout) == (1, True)
    assert run("test", tmp_path / "gone").exit_code == 2


def test_a_manifest_is_not_taken_for_a_scenario(tmp_path):
    result = run("test", write(tmp_path, "composition.yaml", composition(NETWORK)))
    assert (result.exit_code, "expected a scenario, found kind Composition" in result.output) == (1, True)
