"""Defines the forms of expression that only Go templates give rise to.

Go often makes text only to paste it into YAML, as in `toYaml . | nindent 4`. The form of such text keeps the value
that went in, so that `printing` can print the value and drop the text.

Go also reaches the request through wrappers, as in `.observed.composite.resource`. Each wrapper is a View, and
`request` follows a path through views until it reaches a short name such as `xr`.
"""

from dataclasses import dataclass

from fn_templating.devtools.convert.jinja.expression import Container, Expr, Form
from fn_templating.devtools.convert.jinja.strings import AsString


@dataclass(frozen=True)
class Call(Form):
    """The result of the Go function with this name."""

    function: str


def is_call(value: Expr, *functions: str) -> bool:
    return isinstance(value.form, Call) and value.form.function in functions


@dataclass(frozen=True)
class Struct(Container):
    """A Go struct, such as a version. A path reads its fields without making it."""


@dataclass(frozen=True)
class Condition(Struct):
    """What getResourceCondition gives. As a whole value it is a map with Go's names for the fields."""

    found: Expr


@dataclass(frozen=True)
class OrNilText(AsString):
    """What toString gives for a value that may be absent. Go makes "<nil>" of that, which is not empty."""


@dataclass(frozen=True)
class UnlessBlank(Form):
    """`value if value != ""`, for a string that Go's YAML read as null when it was empty."""

    value: Expr


@dataclass(frozen=True)
class ReadAsYaml(Form):
    """`value | from_yaml`, which gives none for an empty string."""

    value: Expr


@dataclass(frozen=True)
class TypeName(Form):
    """What kindOf or typeOf gives for a value. It can only be tested."""

    value: Expr
    is_kind: bool


@dataclass(frozen=True)
class Quoted(Form):
    """A value in double quotes or in single quotes."""

    value: Expr
    is_double: bool


@dataclass(frozen=True)
class Base64(Form):
    """Text in base64. Either the template called b64enc, or Go's request holds the text encoded."""

    text: Expr
    is_explicit: bool


@dataclass(frozen=True)
class Serialised(Form):
    """Data as YAML or JSON text."""

    data: Expr


@dataclass(frozen=True)
class Yaml(Serialised):
    """What toYaml gives. It ends with a line break unless it was trimmed."""

    is_trimmed: bool = False


@dataclass(frozen=True)
class Json(Serialised):
    """What toJson gives."""


@dataclass(frozen=True)
class Indented(Form):
    """What indent gives, or nindent if it `breaks`. If it was trimmed, nothing precedes its first line."""

    text: Expr
    width: Expr
    breaks: bool
    is_trimmed: bool = False


@dataclass(frozen=True)
class YamlMacro(Form):
    """A call of a named template whose output is read as YAML."""

    starts_own_line: bool = False
    spans_lines: bool = False


@dataclass(frozen=True)
class TextMacro(Form):
    """A call of a named template whose output is used as a string."""

    call: Expr
    spans_lines: bool


@dataclass(frozen=True)
class SilentMacro(Form):
    """A call of a named template that prints nothing."""


@dataclass(frozen=True)
class View(Form):
    """A part of the request as Go sees it."""


@dataclass(frozen=True)
class Root(View):
    """The whole request."""


@dataclass(frozen=True)
class Observed(View):
    """`.observed`."""


@dataclass(frozen=True)
class Desired(View):
    """`.desired`."""


@dataclass(frozen=True)
class Wrapper(View):
    """A view around a value that Jinja reads directly. `inside` is true just when the wrapper is."""

    inside: Expr


@dataclass(frozen=True)
class Entry(Wrapper):
    """A map that has an object under `resource`. An observed resource's entry also knows its key."""

    key: Expr | None = None


@dataclass(frozen=True)
class Credential(Wrapper):
    """One credential, which has its values under `credentialData.data`."""


@dataclass(frozen=True)
class SplitParts(Wrapper):
    """The map that split gives, with the keys _0, _1 and so on. Jinja has a list."""


@dataclass(frozen=True)
class Answers(Wrapper):
    """`.extraResources`. A key that the template does not ask for is read from `others`."""

    others: Expr


@dataclass(frozen=True)
class Answer(Wrapper):
    """The answer to one requirement, which has its objects under `items`."""

    items: Expr


@dataclass(frozen=True)
class WrappedMembers(Wrapper):
    """A list or map that Jinja has too, but in which Go wraps each member."""


@dataclass(frozen=True)
class Resources(WrappedMembers):
    """The observed or desired resources. Each member is an Entry."""


@dataclass(frozen=True)
class Credentials(WrappedMembers):
    """`.credentials`. Each member is a Credential."""


@dataclass(frozen=True)
class EncodedValues(WrappedMembers):
    """Connection details, or a credential's data. Go has each value in base64."""


@dataclass(frozen=True)
class Items(WrappedMembers):
    """The objects that answer a requirement, each as an Entry. A requirement by name has at most one, `only`."""

    only: Expr | None = None
