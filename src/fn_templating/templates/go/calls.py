"""Every function that a template can name.

Translated code imports go_NAME from here. Each is made on first use, so that only the functions that
templates call are loaded.
"""

import functools
from collections.abc import Callable
from typing import Any

from fn_templating.templates.go import provenance
from fn_templating.templates.go.builtins import BUILTINS
from fn_templating.templates.go.functions import FUNCTIONS, crossplane, json_text, lists, logic, maps, numbers
from fn_templating.templates.go.signatures import named_in_errors, signature_of

PREFIX = "go_"
# The translator writes these out itself.
_SPECIAL_FORMS = ("and", "or", "not", "include")
NAMES = frozenset((*_SPECIAL_FORMS, *BUILTINS, *FUNCTIONS))

# These functions need no rule of provenance: they pass strings on unchanged, or mark their own results.
_NEED_NO_RULE = {
    *(name for topic in (crossplane, lists, logic, maps, numbers) for name in topic.FUNCTIONS),
    *("index", "len", "indent", "nindent", "toString", "toStrings"),
}
# How the request's strings are followed through a function. One that is not here gets the safe default.
_RULES: dict[str, provenance.Rule] = {
    **dict.fromkeys(("quote", *json_text.FUNCTIONS), provenance.escaped),
    **dict.fromkeys(("fromJson", "mustFromJson", "fromYaml"), provenance.parsed),
    **dict.fromkeys(("b64dec", "b32dec", "decryptAES"), provenance.decoded),
    "toYaml": provenance.dumped,
}


def function_named(name: str) -> Callable[..., Any]:
    return FUNCTIONS[name] if name in FUNCTIONS else BUILTINS[name]


@functools.cache
def __getattr__(attribute: str) -> Callable[..., Any]:
    name = attribute.removeprefix(PREFIX)
    if name == attribute:
        raise AttributeError(attribute)
    function = function_named(name)
    gives_no_text = signature_of(function).result == "bool"
    follow = None if name in _NEED_NO_RULE or gives_no_text else _RULES.get(name, provenance.built)
    return named_in_errors(name, function, follow)
