"""YAML and indentation

These are the only helpers whose result can become part of a document's YAML, and those that read a block as YAML.
The first line of this docstring is their heading in docs/helpers.md.
"""

import re
from collections.abc import Callable
from typing import Any

from fn_templating import limits
from fn_templating.data import yaml
from fn_templating.data.values import fragment
from fn_templating.data.values.absent import Absent, AbsentUsed, carried
from fn_templating.data.values.data import as_text, snapshot, to_json_text
from fn_templating.data.values.fragment import Fragment, mark
from fn_templating.data.values.written import TextWithKeys
from fn_templating.errors import Fault
from fn_templating.templates.documents import stream
from fn_templating.templates.documents.indented import Indented, yaml_text
from fn_templating.templates.helpers.text import strip_set
from fn_templating.templates.jinja.wrapper import sees_everything
from fn_templating.templates.outline.branches import moves_to_its_tag

_VALUE = mark(fragment.VALUE)
# This matches a line that stands by itself: a key, a list item, a comment or the start of a document.
WHOLE_LINE = re.compile(r" *(- |#|---)|.*:( |$)", re.MULTILINE)
_LINE_START = re.compile(r"\n(?=[^\n])")


class YamlText(TextWithKeys):
    """The string that `to_yaml` gives. It keeps its data, so that `indent` and `nindent` can insert that instead."""

    data: Any


def to_yaml(value: Any) -> str:
    """The value as YAML text with sorted keys. Piped into `indent` or `nindent`, it is inserted as data.

    {{ {"b": [1], "a": "no"} | to_yaml }} -> "a: \\"no\\"\\nb:\\n- 1"
    """
    text = YamlText(yaml_text(value))
    text.data = snapshot(value)
    return text


@sees_everything
def to_yaml_for_indent(value: Any) -> Indented:
    """Stand in for `to_yaml` when `indent` or `nindent` follows. No text is made unless it is needed."""
    return Indented(snapshot(value), 0, asked=True, as_yaml=True)


@sees_everything
def from_yaml(text: Any) -> Any:
    """The data in one YAML document, by Kubernetes' rules. In a macro's output, values stay values.

    {{ "a: [1, yes]" | from_yaml }} -> {"a": [1, true]}
    """
    return _only(_loaded(text, "from_yaml"), "from_yaml")


@sees_everything
def from_yaml_all(text: Any) -> list[Any]:
    """The data in each YAML document of the text. Empty documents are skipped.

    {{ "a: 1\\n---\\nb: 2" | from_yaml_all }} -> [{"a": 1}, {"b": 2}]
    """
    return _loaded(text, "from_yaml_all")


def _loaded(text: Any, helper: str) -> list[Any]:
    if isinstance(text, Fragment):
        return list(snapshot(_documents(text)))
    try:
        return [document for document in yaml.load_all(as_text(text)) if document is not None]
    except yaml.YamlFault as fault:
        raise Fault(f"{helper}: line {fault.line + 1} of its text: {fault.message}") from None


@sees_everything
def as_json(block: Any) -> str:
    """Read a block as YAML, where values stay values, and give it as one JSON string.

    Use it as `{% filter as_json %}...{% endfilter %}`, or on a macro's output.

    {{ "b: [1]" | raw_yaml | as_json }} -> "{\\"b\\":[1]}"
    """
    return to_json_text(_only(_documents(block), "as_json"))


@sees_everything
def as_yaml(block: Any) -> str:
    """Like `as_json`, but gives YAML text, and takes several documents.

    {{ "{b: 1}" | raw_yaml | as_yaml }} -> "b: 1"
    """
    documents = _documents(block)
    return "---\n".join([*map(yaml.dump, documents[:-1]), *map(yaml_text, documents[-1:])])


def _documents(block: Any) -> list[Any]:
    if isinstance(block, Absent):
        raise AbsentUsed(block)
    if not isinstance(block, Fragment):
        raise Fault(
            "as_json and as_yaml read a block or a macro's output", hint="for a value, use to_json or to_yaml"
        )
    documents = stream.read_embedded(fragment.assemble([(mark(fragment.VALUE, 0), (block,))]))
    if waiting := [absent for document in documents for absent in document.absent]:
        raise AbsentUsed(waiting[0] if (absent := carried(waiting)) is None else absent)
    return [document.body for document in documents]


def _only(documents: list[Any], helper: str) -> Any:
    if len(documents) > 1:
        hint = "use from_yaml_all" if helper == "from_yaml" else None
        raise Fault(f"{helper} reads one document, and got {len(documents)}", hint=hint)
    return documents[0] if documents else None


@sees_everything
def raw_yaml(text: Any) -> Any:
    """Have a string read as YAML, as if the template had written it. Whoever controls the string can add keys.

    {{ "[1, two]" | raw_yaml }} -> [1, "two"]
    """
    if isinstance(text, Fragment):
        return text
    return Fragment(fragment.literal(as_text(text).replace("\r\n", "\n").removeprefix("\ufeff"), None))


@sees_everything
def indent(value: Any, width: int = 4, first: bool = False, blank: bool = False) -> Any:
    """Indent every line but the first, which stands where the tag does. With `first`, indent that too.

    {{ "a\\nb" | indent(2) | to_json }} -> "\\"a\\\\n  b\\""
    """
    width = _width(width)
    return _indented(value, width, " " * width if first else "", blank=blank)


@sees_everything
def nindent(value: Any, width: int) -> Any:
    """A line break, then every line indented, as in Helm.

    {{ "a" | nindent(2) | to_json }} -> "\\"\\\\n  a\\""
    """
    width = _width(width)
    return _indented(value, width, "\n" + " " * width)


def at_column(value: Any, column: int) -> Any:
    """Prepare a value that is printed at the start of a line or of a list item.

    The later lines of a macro's output are indented to match its first, so that they stay in the same map.
    """
    if type(value) is not Fragment:
        return snapshot(value)
    stays = value.is_aligned or "\n" not in value.text or "\n---" in value.text
    return value if stays else _indented(value, column, "")


def within_line(value: Any) -> Any:
    """Prepare a value that more text follows on its line. A macro's single line loses its final line break."""
    if type(value) is not Fragment:
        return snapshot(value)
    is_one_line = value.text.find("\n") == len(value.text) - 1
    return Fragment(value.text[:-1], value.values) if is_one_line else value


def _width(width: Any) -> int:
    size = len(width) if isinstance(width, str) and not width.strip(" ") else range(width).stop
    limits.reserve(size)
    return max(size, 0)


def _indented(value: Any, width: int, lead: str, *, blank: bool = False) -> Fragment:
    """Indent the later lines of a value by `width`, and put `lead` before the first. Data stays data."""
    if isinstance(value, Fragment):
        limits.reserve(len(value.text) + width * value.text.count("\n"))
        pad = "\n" + " " * width
        text = value.text.replace("\n", pad) if blank else _LINE_START.sub(pad, value.text)
        return Fragment(lead + text, [_shifted(member, width) for member in value.values], is_aligned=True)
    if isinstance(value, YamlText):
        value = to_yaml_for_indent(value.data)
    elif not isinstance(value, Indented):
        value = Indented(snapshot(value), 0, asked=True, as_yaml=isinstance(value, dict | list))
    data = value.value
    if isinstance(data, Absent):
        return Fragment(lead + (mark(fragment.SPREAD_UNKNOWN) if value.as_yaml else _VALUE), [data])
    kind = (
        fragment.SPREAD_MAP
        if isinstance(data, dict)
        else fragment.SPREAD_LIST
        if isinstance(data, list)
        else None
    )
    return Fragment(lead + (mark(kind) if kind else _VALUE), [value.shifted(width)], is_aligned=True)


def _shifted(value: Any, width: int) -> Any:
    if isinstance(value, Indented):
        return value.shifted(width)
    return Indented(value, width, asked=False) if isinstance(value, str) and "\n" in value else value


@sees_everything
def trim(value: Any, characters: str | None = None) -> Any:
    """Remove white space, or the given characters, from both ends.

    {{ "  a " | trim }} -> "a"
    """
    if characters is None and isinstance(value, YamlText | Indented):
        return value
    if characters is not None or not isinstance(value, Fragment):
        return as_text(value).strip(characters and strip_set(characters))
    if fragment.HOLE_MARK.fullmatch(text := value.text.strip()) and isinstance(value.values[0], str):
        return value.values[0].strip()  # There is no text of the author's to trim instead.
    first, *further = value.text.strip("\n").split("\n")
    # Trimming an indented block leaves its further lines where the author put them.
    return Fragment(
        text,
        value.values,
        is_aligned=value.is_aligned or (first.startswith(" ") and bool(further)),
    )


@sees_everything
def end_line(included: Fragment, column: int, scalar_margin: int, may_join: bool | None = None) -> Fragment:
    """Lay out a file whose `include` stands alone on its line: indent it to the tag's column, and end its last line.

    `scalar_margin` is the least indentation of the block scalar around the tag, or 0 if there is none.

    `may_join` is given only after `{%-`, which took the line break before the tag. The file then gets a line break
    at its start instead of its end. If `may_join` is true and the file is only a piece of a line, it joins the line
    above.
    """
    text = included.text
    if may_join is not None and (not text or (may_join and _is_piece_of_line(text))):
        return included
    if moves_to_its_tag(text, column, scalar_margin):
        included = _indented(included, column, " " * column * (not text.startswith("\n")))
    if may_join is None:
        is_open = text and not text.endswith("\n")
        return Fragment(included.text + "\n", included.values) if is_open else included
    if text.startswith("\n"):
        return included
    return Fragment("\n" + included.text.removesuffix("\n"), included.values)


def _is_piece_of_line(text: str) -> bool:
    line = fragment.LINE_MARK.sub("", text).removesuffix("\n")
    return "\n" not in line and not WHOLE_LINE.match(line)


HELPERS = {
    helper.__name__: helper
    for helper in (to_yaml, from_yaml, from_yaml_all, as_json, as_yaml, raw_yaml, indent, nindent, trim)
}
# Templates do not write these filters. The compiler and the rules for white space put them in.
FOR_INDENT, END_LINE = "_to_yaml_for_indent", "_end_line"
# Messages use the name that the author wrote.
SPELLED_AS = {FOR_INDENT: "to_yaml", END_LINE: "include"}
INTERNAL: dict[str, Callable[..., Any]] = {FOR_INDENT: to_yaml_for_indent, END_LINE: end_line}
