"""Defines the pieces that a template is made of, and writes the code of its statements."""

from collections.abc import Iterable
from dataclasses import dataclass

from fn_templating.devtools.convert.jinja.expression import Expr
from fn_templating.devtools.convert.jinja.precedence import Binds


@dataclass
class Text:
    """Text that the template outputs as it is. `line` is its line in what is being converted."""

    text: str
    line: int = 0


@dataclass
class Gap:
    """White space that makes the template easier to read, and must not reach its output."""

    text: str


@dataclass
class Print:
    """`{{ code }}`."""

    code: str
    line: int = 0
    # If the code leaves its key out when the value is absent, this is code that gives null instead.
    with_null: str = ""
    # If the code spreads a map among the keys around it, this is the code of that map.
    spread: str = ""


@dataclass
class Tag:
    """`{% code %}`, or a comment."""

    code: str
    indent: str = ""
    # The tags of one if or for share this object.
    construct: object = None
    # Whether white space next to the tag is part of a string.
    is_exact: bool = False
    is_comment: bool = False

    @property
    def word(self) -> str:
        """The statement's first word, such as `if`."""
        return "" if self.is_comment else self.code.partition(" ")[0]

    def spelled(self, trims_before: bool = False, trims_after: bool = False) -> str:
        code = self.code if self.is_comment else self.code.replace("\n", "\n" + self.indent)
        mark = "#" if self.is_comment else "%"
        return f"{{{mark}{'-' * trims_before} {code} {'-' * trims_after}{mark}}}"


Piece = Text | Gap | Print | Tag


def set_code(name: str, value: Expr) -> str:
    return f"set {name} = {value.code}"


def do_code(value: Expr) -> str:
    return f"do {value.code}"


def if_code(test: Expr, *, is_first: bool = True) -> str:
    return f"{'if' if is_first else 'elif'} {test.at_least(Binds.OR)}"


def for_code(names: Iterable[str], items: Expr) -> str:
    return f"for {', '.join(names)} in {items.at_least(Binds.OR)}"


def comment_code(text: str) -> str:
    """Return the text, changed so that it cannot end a Jinja comment."""
    return text.strip().replace("#}", "# }")


def macro_text(name: str, parameters: Iterable[str], body: str) -> str:
    """Return a macro's whole definition. The macro outputs exactly the body."""
    end = "{% endmacro %}" if not body or body[-1].isspace() else "\n{%- endmacro %}"
    return f"{{% macro {name}({', '.join(parameters)}) %}}\n{body}{end}"


def print_text(value: Expr) -> str:
    return f"{{{{ {value.code} }}}}"


def has_delimiters(text: str) -> bool:
    """Whether Jinja would take some of the text for the start of a tag."""
    return any(start in text for start in ("{{", "{%", "{#"))
