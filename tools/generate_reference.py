"""Writes docs/helpers.md from the helpers' docstrings: python -m tools.generate_reference"""

import inspect
import re
import sys
from itertools import groupby
from pathlib import Path

from fn_templating.templates import helpers
from fn_templating.templates.jinja import absence, selections, yaml_text

PAGE = Path(__file__).parent.parent / "docs/helpers.md"
EXAMPLE = re.compile(r"^ *(\{\{ .* \}\}) -> (.*)$", re.MULTILINE)

INTRODUCTION = """# Helpers

<!-- Generated from docstrings by `python -m tools.generate_reference`. -->

Each helper is both a filter and a function: `x | trunc(8)` is `trunc(x, 8)`. One marked `is` is a test. Results
are shown as JSON. A helper that is given an absent value returns it, and one that is given the wrong type fails.

| Also there | See |
|---|---|
| Filters `map`, `select`, `reject`, `selectattr`, `rejectattr`, `first`, `last`, `reverse`, `items`, `abs`, \
`filesizeformat`; functions `dict`, `namespace`, `cycler`, `joiner`; tests such as `defined`, `none`, `string`, \
`mapping` and `in` | [Jinja's manual](https://jinja.palletsprojects.com/en/stable/templates/) |
| `lookup`, `connection`, `password`, `unique_name` | [Other objects and secrets](secrets.md) |
| `file_text` | [Templates](templates.md#files-that-are-not-templates) |
| `wait`, `is ready` | [Waiting](waiting.md) |
| `debug`, `warn`, `fail` | [Debugging](debugging.md) |

Jinja's `attr`, `safe`, `pprint`, `urlize`, `striptags`, `xmlattr`, `forceescape` and `lipsum` are not offered.
"""


def documented():
    """Each helper once, with all its names, in the order of the page."""
    names = {}
    tests = {f"is {name}": test for name, test in helpers.TESTS.items()}
    for name, helper in (
        absence.HELPERS | absence.ALIASES | yaml_text.HELPERS | helpers.HELPERS | selections.HELPERS | tests
    ).items():
        names.setdefault(inspect.unwrap(helper), []).append(name)
    modules = list(dict.fromkeys(helper.__module__ for helper in names))
    return sorted(names.items(), key=lambda entry: modules.index(entry[0].__module__))


def _parameter(parameter):
    stars = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(parameter.kind, "")
    default = parameter.default
    if default is parameter.empty:
        return stars + parameter.name
    if default is None or isinstance(default, bool):
        return f"{parameter.name}={str(default).lower()}"
    shown = repr(default).replace("'", '"') if isinstance(default, str | int | float) else "..."
    return f"{parameter.name}={shown}"


def _entry(helper, names):
    parameters = (p for p in inspect.signature(helper).parameters.values() if not p.name.startswith("_"))
    manual = inspect.getdoc(helper)
    examples = "\n".join(f"{expression} -> {result}" for expression, result in EXAMPLE.findall(manual))
    text = EXAMPLE.sub("", manual).strip()
    text += "".join(f" Also called `{name}`." for name in names[1:])
    text += " **Its value changes on every reconcile.**" if names[0] in helpers.UNSTABLE else ""
    return (
        f"### `{names[0]}({', '.join(map(_parameter, parameters))})`\n\n{text}\n\n```text\n{examples}\n```\n"
    )


def page():
    contents, sections = [], []
    for module, entries in groupby(documented(), key=lambda entry: entry[0].__module__):
        title = inspect.getdoc(sys.modules[module]).partition("\n")[0].rstrip(".")
        entries = list(entries)
        anchor = re.sub(r"[^\w-]", "", title.lower().replace(" ", "-"))
        contents.append(f"| [{title}](#{anchor}) | {', '.join(f'`{names[0]}`' for _, names in entries)} |")
        sections += f"## {title}\n", *(_entry(*entry) for entry in entries)
    return "\n".join([INTRODUCTION, "| Topic | Helpers |\n|---|---|", *contents, "", *sections])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
