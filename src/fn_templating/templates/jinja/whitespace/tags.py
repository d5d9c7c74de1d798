"""Groups the lexer's tokens into texts, tags and runs of tags, and notes which tags belong together."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from jinja2 import TemplateSyntaxError

# A token is a line number, a kind and a text.
Token = tuple[int, str, str]

_TAG_ENDS = {
    "block_begin": "block_end",
    "comment_begin": "comment_end",
    "variable_begin": "variable_end",
    "raw_begin": "raw_begin",
    "raw_end": "raw_end",
}
# A filter block whose tag has only these words gives YAML. Any other filter makes a value of the block's text.
_STILL_YAML = frozenset(
    ("filter", "indent", "nindent", "raw_yaml", "first", "blank", "width", "true", "false")
)
LEADING_BREAK = re.compile(r"[ \t]*(\n|\Z)")
_DASH_LAST = re.compile(r"(^|raw\s*)-")
_DASH_FIRST = re.compile(r"\S*-(\s*(end)?raw.*)?", re.DOTALL)


@dataclass
class Text:
    """The literal text between two tags. The rules change `text` in place."""

    line: int
    text: str
    # This is the text as the lexer gave it.
    original: str


@dataclass
class Body:
    """A whole file, or the inside of a macro or of a `set`, `call`, `filter` or `block` tag.

    A line of tags normally takes the line break after it, but one that starts with a dash takes the break before it.
    The body's other lines of tags must then do the same, or two lines of text could be joined. `helm_style` says so.
    """

    helm_style: bool = False
    outer: "Body | None" = None
    # Whether it has text of its own, and not only tags.
    has_text: bool = False
    # Whether a `-%}` means just what it does in plain Jinja. It does in text that becomes a value, such as a macro's,
    # because names and hashes are made from that. The exception is a body in which it would move a line to another
    # column.
    keeps_dashes: bool = False


@dataclass
class Construct:
    """What the tags of one `if`, `for`, `filter`, `macro` or the like have in common."""

    # Whether it is a filter block that gives a value, and so stands where a {{ }} would.
    gives_value: bool = False
    # Whether it comes first in its body, and so has no line break before it to take.
    starts_body: bool = False
    # An author may use dashes to build one line out of pieces, which relies on the white space that plain Jinja
    # leaves. The first flag leaves alone the construct's lines that end in a dash, and the second those with no dash.
    keeps_dashed_lines: bool = False
    keeps_plain_lines: bool = False
    # Whether a `-%}` inside it is directly followed by a dash. The indentation before them then goes to whatever text
    # is printed next, in any branch.
    has_dashes_that_meet: bool = False


@dataclass
class Tag:
    """One `{% %}`, `{{ }}` or `{# #}`. `word` is a statement's keyword, such as `if`."""

    tokens: list[Token]
    word: str = ""
    body: Body = field(default_factory=Body)
    construct: Construct = field(default_factory=Construct)
    outermost: Construct = field(default_factory=Construct)

    @property
    def prints(self) -> bool:
        return self.tokens[0][1] == "variable_begin"

    @property
    def body_after(self) -> Body:
        """The body that the text after this tag is in. For a tag that opens a body, it is still the outer one."""
        return self.body.outer if self.body.outer and closes_body(self) else self.body

    @property
    def dash_first(self) -> bool:
        return bool(_DASH_FIRST.fullmatch(self.tokens[0][2]))

    @property
    def dash_last(self) -> bool:
        return bool(_DASH_LAST.search(self.tokens[-1][2]))

    @property
    def indentation_after(self) -> int | None:
        """The next line's indentation, if this tag's final dash took it along with a line break. Otherwise None."""
        _, line_break, margin = self.tokens[-1][2].rpartition("\n")
        return len(margin) if line_break and self.dash_last else None

    @property
    def last_line(self) -> int:
        return self.tokens[-1][0] + self.tokens[-1][2].count("\n")


@dataclass
class TagRun:
    """Statements and comments that share a line with only spaces between them, and the text on each side."""

    before: Text
    tags: list[Tag]
    between: list[Text]
    after: Text
    starts_line: bool = False
    ends_line: bool = False

    @property
    def column(self) -> int:
        return len(self.before.original.rpartition("\n")[2])

    @property
    def printing_includes(self) -> list[Tag]:
        """The run's includes, except those inside a set block or a macro that starts and ends on this line."""
        bodies = self.tags[0].body, self.tags[-1].body_after
        is_one_block = bodies[0] is bodies[1] and any(tag.word in ("endset", "endmacro") for tag in self.tags)
        return [
            tag for tag in self.tags if tag.word == "include" and (tag.body is bodies[0] or not is_one_block)
        ]


def read_tags(tokens: Iterable[Token]) -> tuple[list[Text], list[Tag]]:
    """Split the tokens into texts and tags. Tag `n` lies between texts `n` and `n + 1`, which may be empty."""
    texts, tags = _grouped(tokens)
    _pair_constructs(tags)
    for text, tag in zip(texts, tags, strict=False):
        tag.body.has_text |= bool(text.original.strip())
    return texts, tags


def _grouped(tokens: Iterable[Token]) -> tuple[list[Text], list[Tag]]:
    """The tags, and the text before, between and after them."""
    texts, tags = [Text(1, "", "")], []
    stream = iter(tokens)
    for token in stream:
        line, kind, value = token
        if kind == "data":
            texts[-1] = Text(line, value, value)
            continue
        tag = Tag([token])
        while tag.tokens[-1][1] != _TAG_ENDS[kind] and (following := next(stream, None)):
            tag.tokens.append(following)
        if tag.tokens[-1][1] != _TAG_ENDS[kind]:
            raise TemplateSyntaxError("a tag or comment is not closed", line)
        if kind == "block_begin":
            tag.word = next((value for _, kind, value in tag.tokens if kind == "name"), "")
        tags.append(tag)
        texts.append(Text(tag.last_line, "", ""))
    if tags and tags[-1].tokens[0][1] == "raw_begin":
        raise TemplateSyntaxError("raw has no endraw", tags[-1].last_line)
    return texts, tags


def _pair_constructs(tags: list[Tag]) -> None:
    """Give each tag its body, and give the tags of one block the same construct."""
    open_tags: list[Tag] = []
    bodies = [Body()]
    for tag in tags:
        tag.body = bodies[-1]
        tag.outermost = open_tags[0].construct if open_tags else tag.construct
        if open_tags and tag.word in ("else", "elif", f"end{open_tags[-1].word}"):
            tag.construct = open_tags[-1].construct
            if tag.word.startswith("end") and captures(open_tags.pop()):
                bodies.pop()
        elif tag.word in ("if", "for") or (captures(tag) and not tag.word.startswith("end")):
            names = {value for _, kind, value in tag.tokens if kind == "name"}
            tag.construct.gives_value = tag.word == "filter" and not names <= _STILL_YAML
            open_tags.append(tag)
            if captures(tag):
                is_text = tag.word in ("macro", "set") or tag.construct.gives_value
                bodies.append(Body(outer=tag.body, keeps_dashes=is_text or tag.body.keeps_dashes))


def find_runs(texts: list[Text], tags: list[Tag]) -> Iterator[TagRun]:
    """Group the tags into runs, and note whether each run starts its line and ends it."""

    def breaks_after(position: int) -> bool:
        """Whether the source has a line break between this tag and the next, even if a dash took it."""
        return position + 1 < len(tags) and tags[position + 1].tokens[0][0] > tags[position].tokens[-1][0]

    start = 0
    for end, tag in enumerate(tags):
        after, is_last = texts[end + 1], end + 1 == len(tags)
        if tag.prints:
            start = end + 1
        elif is_last or tags[end + 1].prints or breaks_after(end) or after.text.strip(" \t"):
            before = texts[start]
            run = TagRun(before, tags[start : end + 1], texts[start + 1 : end + 1], after)
            lost_break = run.tags[0].tokens[0][0] > before.line + before.text.count("\n")
            begins_line = "\n" in before.text or start == 0 or breaks_after(start - 1)
            run.starts_line = lost_break or (begins_line and not before.text.rpartition("\n")[2].strip(" \t"))
            blank = LEADING_BREAK.match(after.text)
            run.ends_line = blank is not None and bool(blank[1] or is_last or breaks_after(end))
            yield run
            start = end + 1


def only_controls_flow(run: TagRun) -> bool:
    """Say whether a run neither includes a file nor opens or closes a body."""
    return not any(captures(tag) or tag.word == "include" for tag in run.tags)


def captures(tag: Tag) -> bool:
    """Say whether a tag opens or closes a body. A line break must not move across such a tag."""
    if tag.word == "set":
        return not any(value == "=" for _, _, value in tag.tokens)
    return tag.word.removeprefix("end") in ("macro", "call", "set", "block", "filter")


def closes_body(tag: Tag) -> bool:
    return tag.word.startswith("end") and captures(tag)


def can_move(include: Tag, column: int) -> bool:
    """Say whether an included file may be indented to this column.

    In a macro or a block that has no text to line up with, the tag is indented only to be read more easily.
    """
    return column > 0 and (include.body.outer is None or include.body.has_text)
