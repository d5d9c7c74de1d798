"""A build renders as its source does."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fn_templating.templates.files import normalised
from tests.devtools import kit
from tests.devtools.build.kit import FOLDERS, GO_FOLDER, built, input_of, save

PIECES = [
    *["a", "é", "日本", "🙂", "no", "1e3", "- x", "k: v", "# c", "---", "...", "'", '"', "\\", "|", "%YAML"],
    *[" ", "  ", "\t", "\n", "\n", "\n\n", " \n", "\r\n", "\r", "\ufeff", "\xa0", "\x85", "\u2028", "\x1b"],
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)
# What may follow the last line of a template that ends in a block of text.
ENDINGS = st.sampled_from(["", "\n", "\n\n", "  ", " \t\n", "\n    ", "\n    é🙂\t \n", "\n# c"])
SAVED = st.tuples(
    st.sampled_from(["", "\ufeff"]), st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "  "])
)
SEEDED = settings(max_examples=25, derandomize=True, deadline=None, database=None)


def as_saved(text, saved):
    mark, line_break, margin = saved
    return mark + line_break.join(margin + line for line in text.split("\n"))


@SEEDED
@given(TEXTS, TEXTS, ENDINGS, SAVED, st.booleans())
def test_awkward_jinja_files(tmp_path_factory, read, included, ending, saved, at_run_time):
    name = "'part' ~ xr.spec.size" if at_run_time else "'part2'"
    main = (
        f"{{% set part %}}{{% include {name} %}}{{% endset %}}apiVersion: v1\nkind: ConfigMap\ndata:\n"
        "  read: {{ file_text('text') | b64encode }}\n  part: {{ part | b64encode }}\n  last: |+\n    x"
    )
    part = "{% raw %}" + included + "{% endraw %}"
    files = {
        "app/main.j2": as_saved(main + ending, saved),
        "lib/text": read,
        "lib/part2": part,
        "lib/other": "",
    }
    library = input_of(built(tmp_path_factory.mktemp("build"), files))["libraries"][0]["inline"]["files"]
    assert normalised(library["text"]) == normalised(read)
    assert ("other" in library) == at_run_time


@SEEDED
@given(TEXTS, ENDINGS, SAVED)
def test_awkward_go_files(tmp_path_factory, defined, ending, saved):
    main = (
        'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  annotations: {{ "{" }}{{ setResourceNameAnnotation "a" }}}\n'
        'data:\n  part: "{{ include "part" . | b64enc }}"\n  last: |+\n    x'
    )
    files = {
        "app/_a.tpl": '{{ define "part" }}' + defined + "{{ end }}",
        "app/b": as_saved(main + ending, saved),
    }
    assert input_of(built(tmp_path_factory.mktemp("build"), files, GO_FOLDER))["source"] == "Inline"


LIBRARY = {
    "lib/a": "{% macro m() %}1{% endmacro %}",
    "lib/b": "{% import 'a' as a %}{% macro m() %}{{ a.m() }}{% endmacro %}",
    "lib/c": "{% import 'c' as c %}",
    "lib/broken": "{{ {% import 'a' as a %}",
}
EVERY = ["a", "b", "broken", "c"]


@pytest.mark.parametrize(
    ("tag", "kept"),
    [
        ("", []),
        ("{% import 'b' as b %}", ["a", "b"]),
        ("{% from 'a' import m %}", ["a"]),
        ("{% include ['nothing', 'a'] %}", ["a"]),
        ("{% include 'nothing' ignore missing %}", []),
        ("{% include 'a' if xr.spec.size else 'c' %}", ["a", "c"]),
        ("{% if false %}{% extends 'c' %}{% include 'broken' %}{% endif %}", ["broken", "c"]),
        ("{% set text = file_text('b') %}", ["b"]),
        ("{% set name = 'a' %}{% import name as a %}", EVERY),
        ("{% include ['a', xr.kind] %}", EVERY),
        ("{% set text = file_text('A' | lower) %}", EVERY),
        ("{% set text = file_text(name='a') %}", EVERY),
        ("{% include '_own' %}", ["a"]),
    ],
)
def test_a_library_file_is_left_out_only_if_nothing_could_use_it(tmp_path, tag, kept):
    files = {"app/main.j2": tag + "\n" + kit.doc("a"), "app/_own": "{% import 'a' as a %}", **LIBRARY}
    assert list(input_of(built(tmp_path, files))["libraries"][0]["inline"]["files"]) == kept


def test_imports_are_found_with_other_delimiters_and_through_inline_sources(tmp_path):
    source = {
        "inline": {"template": "<% import 'between' as b %>\n" + kit.doc("a")},
        "delims": {"blockLeft": "<%", "blockRight": "%>"},
        "libraries": [{"inline": {"files": {"between": "<% import 'x' as x %>"}}}, *FOLDERS["libraries"]],
    }
    text = built(tmp_path, {"lib/x": "", "lib/y": ""}, source)
    assert input_of(text)["libraries"][1] == {"inline": {"files": {"x": ""}}}


def test_a_source_that_only_a_cluster_has_could_use_any_library_file(tmp_path):
    save(tmp_path / "templates", LIBRARY)
    source = {"configMap": {"namespace": "a", "name": "b"}, "libraries": FOLDERS["libraries"]}
    result = kit.run("build", kit.write(tmp_path, "composition.yaml", kit.composition(kit.step(source))))
    assert list(input_of(result.stdout)["libraries"][0]["inline"]["files"]) == EVERY
    assert "step compose still reads templates from a ConfigMap" in result.stderr


def test_a_library_file_that_nothing_uses_has_no_say_in_a_render(tmp_path):
    main = "{% for zone in zones %}{% endfor %}\n" + kit.doc("a")
    save(tmp_path / "templates", {"app/main": main, "lib/x": "{% set zones = [] %}{% include 'main' %}"})
    result = kit.render(tmp_path, kit.step(FOLDERS))
    assert (result.exit_code, "zones" in result.stderr) == (1, True)


def test_files_keep_the_order_of_their_folder(tmp_path):
    names = ["net/a.j2", "net-b.j2", "net.j2"]
    files = {f"app/{name}": "{% import '_x' as x %}" + kit.xr_status(f"{{last: {name}}}") for name in names}
    text = built(tmp_path, files | {"app/_x": ""}, {"fileSystem": {"dirPath": "app"}})
    assert input_of(text)["inline"]["templates"] == list(files.values())


def test_only_the_chosen_source_counts(tmp_path):
    both = {"inline": {"template": kit.doc("inline")}, "fileSystem": {"dirPath": "app"}}
    files = {"app/a": kit.doc("folder")}
    assert "name: 'folder'" not in built(tmp_path, files, both | {"source": "Inline"})
    assert "name: 'inline'" not in built(tmp_path, files, both | {"source": "FileSystem"})


@pytest.mark.parametrize(
    ("files", "source", "said"),
    [
        ({"lib/a": ""}, FOLDERS, "composition.yaml:12: there is no folder app"),
        ({"app/a.j2": "\n{% if %}", "lib/b": ""}, FOLDERS, "templates/app/a.j2:2: "),
        (
            {"app/a": "\n{% import 'label' as l %}", "lib/labels": ""},
            FOLDERS,
            "app/a:2: there is no file 'label'",
        ),
        (
            {"app/a": "{% include 'b' %}", "lib/b": "\n{% include 'c' %}"},
            FOLDERS,
            "lib/b:2: there is no file 'c'",
        ),
        ({"app/a": "", "lib/a": ""}, FOLDERS, "two sources both have a file 'a'"),
        ({"app/_a": "", "lib/b": ""}, FOLDERS, "no file to render"),
        ({"app/a": ""}, {"fileSystem": {"dirpath": "app"}}, "did you mean 'dirPath'"),
        ({"app/a": ""}, {"fileSystem": {"dirPath": "../.."}}, "outside the template root"),
        ({"app/.keep": ""}, GO_FOLDER, "has no templates"),
        ({"app/a": "", "app/b": "\n{{ end }}"}, GO_FOLDER, "b:2: "),
    ],
)
def test_a_step_that_could_not_run_is_not_built(tmp_path, files, source, said):
    save(tmp_path / "templates", files)
    result = kit.run("build", kit.write(tmp_path, "composition.yaml", kit.composition(kit.step(source))))
    assert (result.exit_code, result.stdout) == (1, "")
    assert said in result.stderr


@pytest.mark.parametrize(
    ("ending", "text"),
    [("|\n    a", "a\n"), ("|+\n    a\n", "a\n\n"), ("|\n    a\n", "a\n"), ("a{{ 1 -}}", "a1")],
)
def test_a_go_folders_last_file_is_followed_by_a_line_break(tmp_path, ending, text):
    head = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  annotations:\n"
    head += "    gotemplating.fn.crossplane.io/composition-resource-name: a\ndata:\n  text: "
    built(tmp_path, {"app/a": head + ending}, GO_FOLDER)
    result = kit.run("render", tmp_path / "xr.yaml", tmp_path / "built.yaml")
    assert kit.printed(result)[1]["data"] == {"text": text}


def test_a_missing_file_that_a_run_may_never_need_is_built(tmp_path):
    library = "{% macro hook() %}{% include 'hook.j2' %}{% endmacro %}"
    main = "{% import 'l' as l %}{% include 'extra' ignore missing %}" + kit.doc("a")
    assert "hook.j2" in built(tmp_path, {"app/a": main, "lib/l": library})
