"""Reading a file of our own format into a model. It is strict, since a mistyped field would pass unnoticed."""

from collections.abc import Iterator
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails, PydanticCustomError

from fn_templating.data.values.absent import path_text
from fn_templating.data.values.data import type_name
from fn_templating.data.yaml import tree
from fn_templating.devtools.manifests.files import Document
from fn_templating.errors import Fault, Location, did_you_mean

_TYPES = {"bool": "true or false", "dict": "a map", "list": "a list", "model": "a map", "string": "a string"}

Text = Annotated[str, Field(min_length=1)]


def refusal(message: str, *path: str | int, hint: str | None = None) -> PydanticCustomError:
    """Make the error that a validator raises. The path is that of the wrong field, below the model."""
    return PydanticCustomError("refusal", "{message}", {"message": message, "path": path, "hint": hint})


class Strict(BaseModel):
    """A model that refuses unknown fields, empty fields and values of the wrong type."""

    model_config = ConfigDict(extra="forbid", strict=True, alias_generator=to_camel, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _check_fields(cls, given: object) -> object:
        known = [to_camel(name) for name in cls.model_fields]
        for name, value in given.items() if isinstance(given, dict) else ():
            if name not in known:
                hint = did_you_mean(name, known) or f"the fields here are {', '.join(known)}"
                raise refusal("is not a known field", name, hint=hint)
            if value is None:
                raise refusal("is empty", name, hint="check the indentation of the lines below it")
        return given

    def refuse(self, names: set[str], reason: str, *path: str | int) -> None:
        """Raise an error if any of these fields was given."""
        for name in sorted(self.model_fields_set & names):
            raise refusal(reason, *path, to_camel(name))

    @classmethod
    def read(cls, document: Document, called: str) -> Self:
        """Validate a document, and cite the line of any fault. `called` is what messages call the whole document."""
        for key in _repeated_keys(document.node):
            place = Location(document.file, tree.line_of(key) + 1)
            raise Fault(
                f"{key.value} is given twice, so the first would be ignored", hint="is a - missing?", at=place
            )
        try:
            return cls.model_validate(document.data)
        except ValidationError as error:
            raise _explained(document, error.errors()[0], called) from None


def _repeated_keys(node: tree.Node) -> Iterator[tree.Scalar]:
    if isinstance(node, tree.Mapping):
        seen = set()
        for key, _ in node.pairs():
            if isinstance(key, tree.Scalar) and not tree.is_merge_key(key):
                if key.value in seen:
                    yield key
                seen.add(key.value)
    for child in node.children if isinstance(node, tree.Collection) else ():
        yield from _repeated_keys(child)


def _explained(document: Document, error: ErrorDetails, called: str) -> Fault:
    context, kind = error.get("ctx", {}), error["type"]
    path = (*error["loc"], *context.get("path", ()))
    if kind == "missing":
        message = "is missing"
    elif kind.endswith("too_short"):
        message = "is empty"
    elif wanted := _TYPES.get(kind.removesuffix("_type")):
        message = f"must be {wanted}, not {type_name(error['input'])}"
    else:
        message = error["msg"]
    return document.fault(f"{path_text(path) or called} {message}", *path, hint=context.get("hint"))
