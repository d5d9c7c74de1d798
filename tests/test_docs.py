"""What the docs show, runs."""

import inspect
import json
import re
import shlex
import shutil
import textwrap

import pytest

from fn_templating.cli import serve
from fn_templating.data.yaml import load_all
from fn_templating.devtools.manifests.project import ProjectFile
from tests import harness
from tests.cluster import programs
from tests.devtools import kit
from tests.examples import ROOT
from tools import generate_reference

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^(?:`(?P<file>[\w./-]+)`:\n\n)?```(?P<language>\w*)\n(?P<text>.*?)^```$", re.M | re.S)

# The XR, live resources and cluster that the templates in the docs speak of.
SPEC = {
    "region": "eu-north-1",
    "replicas": 3,
    "account": "012345678901",
    "tags": {"env": "no"},
    "zones": ["a", "b"],
    "script": "make\nmake install",
}
STATE = {
    "xr": {"metadata": {"name": "shop", "namespace": "team"}},
    "observed": {"network": harness.thing("Network", status={"atProvider": {"id": "net-1"}})},
    "cluster": [
        harness.thing(
            "ConfigMap", "v1", metadata={"name": "site", "namespace": "team"}, data={"domain": "a.test"}
        )
    ],
}


def fences(page):
    return list(FENCE.finditer(page.read_text(encoding="utf-8")))


def templates(*, in_outage):
    """Each template's fence, with the text of the next one."""
    for page in PAGES:
        found = fences(page)
        for block, following in zip(found, [*found[1:], None], strict=False):
            result = following["text"] if following else ""
            # A template with a file name is part of the tutorial, and runs with the rest of it.
            is_template = block["language"] in ("jinja", "gotemplate") and not block["file"]
            if is_template and result.startswith("# in an outage") == in_outage:
                line = block.string.count("\n", 0, block.start()) + 1
                yield pytest.param(block, result, id=f"{page.name}:{line}")


def is_whole(block):
    return re.search("^kind:", block["text"], re.M)


def step(block, key, *others):
    """The input that runs a fence, as the body of key unless it is whole, and composes others too."""
    is_go = block["language"] == "gotemplate"
    dialect, doc = (harness.go, harness.go_doc) if is_go else (harness.jinja, harness.doc)
    return dialect(
        "".join(map(doc, others)) + (block["text"] if is_whole(block) else doc(key, block["text"]))
    )


@pytest.mark.parametrize(("block", "result"), list(templates(in_outage=False)))
def test_each_template_renders_and_gives_what_is_shown(block, result):
    reply = harness.run(step(block, "shown"), SPEC, **STATE)
    if result.startswith("# fails with"):
        assert result.partition("\n")[2].strip() in reply.response["results"][0]["message"]
        return
    assert reply.ok
    if result.startswith("# gives"):
        (expected,) = load_all(result)
        got = reply.resources if is_whole(block) else reply.resources["shown"]
        assert harness.typed({key: got[key] for key in expected}) == harness.typed(expected)


def specs(resources):
    return harness.typed({key: body.get("spec") for key, body in resources.items() if key != "db"})


@pytest.mark.parametrize(("block", "result"), list(templates(in_outage=True)))
def test_each_outage_goes_as_shown(block, result):
    """docs/waiting.md says what the keys of the result mean."""
    (shown,) = load_all(result)
    given, db = step(block, "app", "db"), {"db": harness.unready(**shown.pop("db", {}))}
    reply = harness.run(given, SPEC, observed=db | shown.pop("live"))
    assert specs(reply.resources) == specs(shown.pop("sent"))
    if rendered := shown.pop("rendered", None):
        condition = reply.conditions["Rendered"]
        assert condition["reason"] == rendered["reason"]
        assert condition.get("message", "").partition("; to let go")[0] == rendered.get("message", "")
    if "new" in shown:
        assert specs(harness.run(given, SPEC, observed=db).resources) == specs(shown.pop("new"))
    assert shown == {}


def test_the_tutorial_works_from_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    output, commands = "", 0
    for block in fences(ROOT / "docs/tutorial.md"):
        if block["file"]:
            (tmp_path / block["file"]).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / block["file"]).write_text(block["text"], encoding="utf-8")
        elif block["language"] == "sh" and block["text"].startswith("fn-templating"):
            result = kit.run(*shlex.split(block["text"])[1:])
            output, commands = result.output, commands + 1
            assert result.exit_code == 0 or "error" in output
        elif block["language"] == "text":
            shown = [line for line in block["text"].splitlines() if line != "..."]
            assert [line for line in shown if line not in output.splitlines()] == [], output
    assert commands >= 8
    from_files = kit.run("render", "xr.yaml").stdout
    shutil.rmtree("templates")
    assert "kind: VPC" in from_files
    assert kit.run("render", "xr.yaml", "built/composition.yaml").stdout == from_files


def test_the_commands_of_a_new_project_work_as_shown(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in fences(ROOT / "docs/projects.md")[0]["text"].splitlines():
        program, *arguments = line.split()
        if program == "cd":
            monkeypatch.chdir(*arguments)
        else:
            assert kit.run(*arguments).exit_code == 0, line


@pytest.fixture
def migration(tmp_path, monkeypatch):
    """The files of the migration page. Its XRs, simulated under the Go template, stand in for the cluster."""
    monkeypatch.chdir(tmp_path)
    for block in fences(ROOT / "docs/migrating.md"):
        if block["file"]:
            kit.write(tmp_path, block["file"], block["text"])
    options = "go.yaml", "--simulate", "--yaml", "--include-full-xr"
    xrs = load_all((tmp_path / "xrs.yaml").read_text())
    live = [kit.printed(kit.run("render", kit.write(tmp_path, "xr.yaml", xr), *options)) for xr in xrs]
    kit.write(tmp_path, "fleet.yaml", *(thing for family in live for thing in family))
    return tmp_path


def run_commands(page, folder, address=None):
    """Run a page's commands of ours, and give their output. One that needs a function runs only with its address."""
    output = ""
    for line in "".join(
        one["text"] for one in fences(ROOT / "docs" / page) if one["language"] == "sh"
    ).splitlines():
        command, _, file = line.replace("localhost:9443", str(address)).partition(" > ")
        if command.startswith("fn-templating") and (address or "localhost" not in line):
            result = kit.run(*shlex.split(command)[1:])
            assert result.exit_code == 0, (line, result.output)
            output += result.stdout
            if file:
                kit.write(folder, file, result.stdout)
    return output


def test_each_migration_ends_in_an_empty_plan(migration):
    output = run_commands("migrating.md", migration)
    assert output.count("Plan for 2 XRs") == 3
    for block in fences(ROOT / "docs/migrating.md"):
        if block["language"] in ("text", "jinja"):
            assert textwrap.indent(block["text"], " " * 10 * (block["language"] == "jinja")) in output


def test_the_commands_of_the_convert_page_work(migration):
    assert run_commands("convert.md", migration).count("2 the same") >= 2


def test_the_convert_page_verifies_with_the_real_function(migration):
    program = programs.needed("FUNCTION_PATCH_AND_TRANSFORM")
    address = f"{programs.HOST}:{programs.free_ports(1)[0]}"
    with programs.running_isolated(program, migration, address=address, insecure="true"):
        assert run_commands("convert.md", migration, address).count("2 the same") >= 3


def test_every_field_of_the_project_file_is_documented():
    page = (ROOT / "docs/projects.md").read_text(encoding="utf-8")
    assert [one.alias for one in ProjectFile.model_fields.values() if f"| `{one.alias}` |" not in page] == []


def test_the_readmes_render_command_works(monkeypatch):
    monkeypatch.chdir(ROOT)
    (command,) = re.findall(
        r"^\.venv/bin/fn-templating (render .*)$", PAGES[0].read_text(encoding="utf-8"), re.M
    )
    assert "kind: Folder" in kit.run(*command.split()).stdout


def test_the_readmes_loop_works(tmp_path, monkeypatch):
    """A dump of the simulated XR stands in for the cluster."""
    monkeypatch.chdir(tmp_path)
    (loop,) = (block["text"] for block in fences(PAGES[0]) if block["text"].startswith("fn-templating init"))
    for command in re.split(r"&&|\n", loop.strip()):
        program, *arguments = shlex.split(command, comments=True)
        if program == "cd":
            monkeypatch.chdir(*arguments)
            continue
        if arguments[0] == "plan":
            live = kit.run("render", "examples/app.yaml", "--simulate", "--yaml", "--include-full-xr").stdout
            arguments += ["--from", kit.write(tmp_path, "live.yaml", live)]
        result = kit.run(*arguments)
        assert result.exit_code == 0, result.output
    assert (tmp_path / "platform/built/app/composition.yaml").exists()


def test_a_plan_can_be_tried_without_a_cluster(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kit.run("init")
    (block,) = (one["text"] for one in fences(ROOT / "docs/plan.md") if "> live.yaml" in one["text"])
    save, remove, plan = (shlex.split(line)[1:] for line in block.splitlines())
    kit.write(tmp_path, save[-1], kit.run(*save[:-2]).stdout)
    tmp_path.joinpath(*remove).unlink()
    assert kit.run(*plan).stdout.startswith("DELETED deployment (Deployment), in 1 XR")


@pytest.mark.parametrize("page", ["render.md", "testing.md"])
def test_the_commands_of_a_page_work_in_an_example(page, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "examples/folders", tmp_path / "folders"))
    blocks = [block["text"] for block in fences(ROOT / "docs" / page) if block["language"] == "sh"]
    assert blocks
    for line in "".join(blocks).splitlines():
        command, _, file = line.partition(" > ")
        result = kit.run(*shlex.split(command, comments=True)[1:])
        assert result.exit_code == 0, (line, result.output)
        if file:
            kit.write(tmp_path / "folders", file, result.stdout)


def test_the_scenarios_of_the_testing_page_pass(tmp_path):
    subnet = "spec: {forProvider: {networkId: {{ resources.network.status.atProvider.id }} } }"
    composition = kit.composition(kit.doc("network", "spec: {forProvider: {} }") + kit.doc("subnet", subnet))
    for name, content in {
        "composition.yaml": composition,
        "released.yaml": composition,
        "xr.yaml": kit.XR,
    }.items():
        kit.write(tmp_path, name, content)
    for number, block in enumerate(fences(ROOT / "docs/testing.md")):
        if re.search("^steps:", block["text"], re.M):
            scenario = {"composition": "composition.yaml", "xr": "xr.yaml"} | load_all(block["text"])[0]
            kit.write(tmp_path, f"{number}.test.yaml", scenario)
    result = kit.run("test", tmp_path)
    assert "3 passed, 0 failed" in result.output, result.output


def test_the_inline_files_of_the_input_page_render():
    (source,) = (
        block["text"] for block in fences(ROOT / "docs/input.md") if block["text"].startswith("inline:")
    )
    reply = harness.run(harness.jinja(**load_all(source)[0]))
    assert reply.resources["configmap/settings"]["metadata"]["labels"] == {"team": "shop"}


def test_the_patch_of_the_resources_page_adds_a_tag():
    (patch,) = (
        block["text"] for block in fences(ROOT / "docs/resources.md") if "merge: Patch" in block["text"]
    )
    earlier = harness.thing("Bucket", spec={"forProvider": {"tags": {"env": "test"}}})
    reply = harness.run(patch, desired={"bucket": earlier})
    assert reply.resources["bucket"]["spec"] == {"forProvider": {"tags": {"env": "test", "team": "shop"}}}


@pytest.mark.parametrize(
    "page",
    [*PAGES, *sorted(ROOT.glob("examples/**/README.md"))],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_links_lead_somewhere(page):
    prose = FENCE.sub("", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings
            ]


def test_every_flag_of_the_server_is_documented():
    page = (ROOT / "docs/server.md").read_text(encoding="utf-8")
    assert [flag.opts[0] for flag in serve.command.params if f"`{flag.opts[0]}" not in page] == []


def test_the_helper_reference_is_up_to_date():
    assert generate_reference.PAGE.read_text(encoding="utf-8") == generate_reference.page()


@pytest.mark.parametrize(
    "helper", [pytest.param(helper, id=names[0]) for helper, names in generate_reference.documented()]
)
def test_each_helpers_examples_give_what_they_say(helper):
    examples = generate_reference.EXAMPLE.findall(inspect.getdoc(helper))
    assert examples
    for expression, result in examples:
        assert harness.typed(harness.spec_of(f"spec: {expression}")) == harness.typed(json.loads(result))
