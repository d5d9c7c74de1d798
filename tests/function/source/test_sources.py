"""Where templates come from."""

import hashlib

import pytest

from fn_templating.function.settings import Settings
from tests.harness import ENVIRONMENT, call, doc, jinja, ready, request, run, status_doc, thing

LIBRARY = "{% macro size() %}large{% endmacro %}\n" + doc("never")
FILES = {
    "b.yaml": "apiVersion: v1\nkind: B\nspec:\n  text: |\n    one\n    two\n",
    "a.yaml": "{% import '_lib.j2' as lib %}\napiVersion: v1\nkind: A\nspec: {{ lib.size() }}",
    "_lib.j2": LIBRARY,
}
EXPECTED = {"a": thing("A", "v1", spec="large"), "b": thing("B", "v1", spec={"text": "one\ntwo\n"})}
BY_NAME = {"namespace": "platform", "name": "templates"}
BY_LABELS = {"namespace": "platform", "matchLabels": {"use": "templates"}}


def config_map(data, name="templates", namespace="platform"):
    metadata = {"name": name, "namespace": namespace, "labels": {"use": "templates"}}
    return thing("ConfigMap", "v1", metadata=metadata, data=data)


def save(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def from_folder(root, path):
    return run(jinja(fileSystem={"dirPath": str(path)}), settings=Settings(template_roots=(root,)))


@pytest.fixture(params=["inline", "configMap", "fileSystem", "environment"])
def source(request, tmp_path):
    """Gives a source that holds these files, and what else run() needs to read it."""

    def holding(files):
        match request.param:
            case "inline":
                return {"inline": {"files": files}}, {}
            case "configMap":
                return {"configMap": BY_NAME}, {"cluster": [config_map(files)]}
            case "environment":
                return {"environment": {"key": "t"}}, {"context": {ENVIRONMENT: {"t": files}}}
        save(tmp_path / "app", files)
        return {"fileSystem": {"dirPath": "app"}}, {"settings": Settings(template_roots=(tmp_path,))}

    return holding


@pytest.mark.parametrize(
    "saved",
    [
        str,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: f"---\n# note\n---\n{text}\n---\n",
    ],
    ids=["clean", "BOM and CRLF", "blank documents"],
)
def test_each_file_starts_a_document_however_it_was_saved(source, saved):
    fields, state = source({name: saved(text) for name, text in FILES.items()})
    assert run(jinja(**fields), **state).resources == EXPECTED


def test_files_render_in_name_order(source):
    fields, state = source({name: status_doc(f"{{last: {name} }}") for name in ("b", "c", "a")})
    assert run(jinja(**fields), **state).status == {"last": "c"}


def test_a_library_is_imported_and_never_rendered(source):
    fields, state = source({"lib.j2": LIBRARY})
    template = "{% from 'lib.j2' import size %}\n" + doc("a", "spec: {{ size() }}")
    assert run(jinja(template, libraries=[fields]), **state).resources == {"a": thing(spec="large")}


def test_a_fault_names_its_file(source):
    fields, state = source(FILES | {"c.yaml": "\n\n{{ fail('stop') }}"})
    assert run(jinja(**fields), **state).fatal.startswith("c.yaml:3: ")


def test_an_edit_applies_on_the_next_call(source):
    for size in ("large", "small"):
        fields, state = source(FILES | {"_lib.j2": LIBRARY.replace("large", size)})
        assert run(jinja(**fields), **state).resources["a"]["spec"] == size


@pytest.mark.parametrize("files", [{}, {"_lib.j2": LIBRARY}], ids=["empty", "only imports"])
def test_a_source_with_nothing_to_render_deletes_nothing(source, files):
    fields, state = source(files)
    assert run(jinja(**fields), observed={"db": ready()}, **state).fatal


def test_a_list_of_templates_keeps_its_order():
    templates = [status_doc(f"{{last: {n} }}") for n in range(12)]
    assert run(jinja(inline={"templates": templates})).status == {"last": 11}


def test_the_environment_may_hold_one_template():
    assert run(jinja(environment={"key": "t"}), context={ENVIRONMENT: {"t": doc("a")}}).keys == ["a"]


@pytest.mark.parametrize(
    ("environment", "word"),
    [({"templates": ""}, "'templates'"), ({"template": 1}, "text"), (None, "earlier step")],
)
def test_an_environment_without_the_template_is_fatal(environment, word):
    assert word in run(jinja(environment={"key": "template"}), context={ENVIRONMENT: environment}).fatal


@pytest.mark.parametrize(
    ("selector", "version"),
    [(BY_NAME, "v2"), (BY_NAME, "v2.2"), (BY_LABELS, "v1"), (BY_LABELS, "v2"), (BY_LABELS, "v2.2")],
)
def test_a_config_map_comes_only_from_its_namespace(selector, version):
    cluster = [config_map({"x": doc("theirs")}, namespace="a-tenant"), config_map(FILES)]
    reply = run(jinja(configMap=selector), cluster=cluster, version=version)
    assert (reply.resources, reply.ttl, reply.waiting, reply.context) == (EXPECTED, 60, None, {})


@pytest.mark.parametrize(
    ("selector", "cluster", "version", "words"),
    [
        (BY_NAME, [], "v2", ["platform/templates"]),
        (BY_NAME, [config_map(FILES)], "v1", ["platform/templates", "labels"]),
        (BY_LABELS, [config_map(FILES, namespace="other")], "v1", ["use=templates"]),
        (BY_LABELS, [config_map(FILES, "one"), config_map(FILES, "two")], "v2", ["one", "two"]),
        (BY_NAME | {"keys": ["a.yml"]}, [config_map(FILES)], "v2", ["a.yml", "'a.yaml'"]),
        (BY_NAME | {"sha256": "0" * 64}, [config_map(FILES)], "v2", ["sha256"]),
    ],
)
def test_a_config_map_that_cannot_be_used_is_fatal(selector, cluster, version, words):
    message = run(jinja(configMap=selector), cluster=cluster, version=version, observed={"db": {}}).fatal
    assert [word for word in words if word not in message] == []


def test_keys_choose_what_renders_and_the_rest_can_be_imported():
    assert run(jinja(configMap=BY_NAME | {"keys": ["a.yaml"]}), cluster=[config_map(FILES)]).keys == ["a"]


def test_sha256_is_that_of_a_checksum_listing():
    listing = "".join(f"{hashlib.sha256(FILES[n].encode()).hexdigest()}  {n}\n" for n in sorted(FILES))
    pinned = BY_NAME | {"sha256": hashlib.sha256(listing.encode()).hexdigest()}
    assert run(jinja(configMap=pinned), cluster=[config_map(FILES)]).resources == EXPECTED


def test_all_config_maps_are_asked_for_at_once():
    libraries = [{"configMap": BY_NAME | {"name": f"lib-{n}"}} for n in range(7)]
    cluster = [config_map(FILES), *(config_map({f"{n}.j2": ""}, f"lib-{n}") for n in range(7))]
    assert run(jinja(configMap=BY_NAME, libraries=libraries), cluster=cluster).resources == EXPECTED


def test_the_response_sent_while_fetching_is_harmless_as_a_final_one():
    sent = request(
        jinja(configMap=BY_NAME),
        xr={"status": {"id": "live"}},
        observed={"db": ready() | {"metadata": {"name": "db"}, "spec": {"size": 1}}},
        desired={"earlier": {"spec": {"a": 1}}},
        desired_status={"other": 1},
    )
    reply = call(sent)
    assert reply.resources == {
        "db": thing(metadata={"name": "db"}, spec={"size": 1}),
        "earlier": thing(spec={"a": 1}),
    }
    assert (reply.ttl, reply.status) == (0, {"id": "live", "other": 1})
    assert "platform/templates" in reply.waiting


def test_a_mounted_config_map_is_read_through_its_links(tmp_path):
    save(tmp_path / "app" / "..2026_01_01", FILES)
    (tmp_path / "app" / "..data").symlink_to("..2026_01_01")
    for name in FILES:
        (tmp_path / "app" / name).symlink_to(f"..data/{name}")
    assert from_folder(tmp_path, tmp_path / "app").resources == EXPECTED


def test_folders_are_walked_without_their_dot_entries(tmp_path):
    save(
        tmp_path,
        {"sub/a": doc("a"), ".hidden": "{{", ".git/b": "{{", "sub/_c": doc("c"), "_parts/d": doc("d")},
    )
    assert from_folder(tmp_path, tmp_path).keys == ["a"]


@pytest.mark.parametrize("path", ["../root-2", "{}/root-2", "{}/root/../root-2", "out", "holder"])
def test_nothing_outside_the_template_root_is_read(tmp_path, path):
    save(tmp_path, {"root-2/a": doc("a"), "root/holder/b": doc("b")})
    (tmp_path / "root/out").symlink_to(tmp_path / "root-2")
    (tmp_path / "root/holder/a").symlink_to(tmp_path / "root-2/a")
    assert "template-root" in from_folder(tmp_path / "root", path.format(tmp_path)).fatal


@pytest.mark.parametrize("path", ["missing", "binary", "binary/a", "loop", "broken", "nul\0"])
def test_a_folder_that_cannot_be_read_is_fatal(tmp_path, path):
    save(tmp_path, {"binary/a": b"\xff\xfe", "loop/a": "", "broken/a": ""})
    (tmp_path / "loop/self").symlink_to(".")
    (tmp_path / "broken/b").symlink_to("gone")
    assert "folder" in from_folder(tmp_path, path).fatal


def first_response(step, meta=None, **state):
    sent = request(step, observed={"db": ready()}, **state)
    return call(sent | {"meta": meta or {}})


@pytest.mark.parametrize(
    "sign",
    [
        {"meta": {"capabilities": ["CAPABILITY_REQUIRED_RESOURCES"]}},
        {"spec": {"crossplane": {"compositionRevisionRef": {"name": "app-1"}}}},
    ],
)
def test_a_crossplane_that_will_call_again_is_only_asked(sign):
    reply = first_response(jinja(configMap=BY_NAME), **sign)
    assert (reply.keys, reply.ttl, len(reply.response["requirements"]["resources"])) == ([], 0, 1)
    assert first_response(jinja(configMap=BY_NAME)).keys == ["db"]


@pytest.mark.parametrize("selector", [BY_NAME, BY_LABELS])
def test_a_config_map_that_the_step_declares_needs_no_second_call(selector):
    def with_declared(*things):
        items = [{"resource": one} for one in things]
        return call(request(jinja(configMap=selector)) | {"requiredResources": {"any": {"items": items}}})

    others = config_map({"a": "wrong"}, namespace="other"), config_map({"a": "wrong"}) | {"kind": "Secret"}
    reply = with_declared(*others, config_map(FILES))
    assert (reply.resources, reply.response.get("requirements")) == (EXPECTED, None)
    assert with_declared(*others).response["requirements"]


def test_the_fault_for_too_many_rounds_says_that_the_source_took_one():
    links = [thing("Link", metadata={"name": f"n{n}"}, next=f"n{n + 1}") for n in range(5)]
    template = (
        "{% set name = 'n0' %}" + "{% set name = lookup('example.org/v1', 'Link', name=name).next %}" * 5
    )
    reply = run(jinja(configMap=BY_NAME), cluster=[config_map({"a": template}), *links])
    assert "the ConfigMap source took one of them" in reply.fatal
