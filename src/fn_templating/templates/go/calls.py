"""Every function that a template can name.

Translated code imports go_NAME from here. Each is made on first use, so that only the functions that
templates call are loaded.
"""

import functools
from collections.abc import Callable
from typing import Any

from fn_templating.templates.go.builtins import BUILTINS
from fn_templating.templates.go.functions import FUNCTIONS
from fn_templating.templates.go.signatures import named_in_errors

PREFIX = "go_"
# The translator writes these out itself.
_SPECIAL_FORMS = ("and", "or", "not", "include")
NAMES = frozenset((*_SPECIAL_FORMS, *BUILTINS, *FUNCTIONS))


def function_named(name: str) -> Callable[..., Any]:
    return FUNCTIONS[name] if name in FUNCTIONS else BUILTINS[name]


@functools.cache
def __getattr__(attribute: str) -> Callable[..., Any]:
    name = attribute.removeprefix(PREFIX)
    if name == attribute:
        raise AttributeError(attribute)
    return named_in_errors(name, function_named(name))
