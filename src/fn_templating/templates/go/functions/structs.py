"""What the structs that functions return have in common."""

from typing import Any

from fn_templating.templates.go.types import GoStruct


class Struct(GoStruct):
    """A struct that toJson and toYaml can write. Each method gives the data that stands for it."""

    def json_data(self) -> Any:
        return Fields(self.fields())

    def yaml_data(self) -> Any:
        return Fields({name.lower(): value for name, value in self.fields().items()})


class Fields(dict[str, Any]):
    """A struct's fields, which are written in their own order rather than sorted."""

    __slots__ = ()


class Unquoted(str):
    """Text that toYaml writes as it is, though it would be read back as something else."""

    __slots__ = ()
