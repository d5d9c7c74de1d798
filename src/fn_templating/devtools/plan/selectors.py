"""Matching label selectors as kubectl writes them. A dump needs this, since no API server filters it."""

import re
from collections.abc import Callable

from fn_templating.data.nested import at
from fn_templating.devtools.manifests.objects import Object
from fn_templating.errors import Fault

_COMMA = re.compile(r",(?![^(]*\))")
_TERM = re.compile(
    r"(?P<absent>!)?\s*(?P<label>[\w./-]+)"
    r"(?:\s*(?P<sign>==?|!=)\s*(?P<value>[^\s=!(),]*)|\s+(?P<word>in|notin)\s*\((?P<values>[^()]*)\))?"
)


def matcher(selector: str) -> Callable[[Object], bool]:
    terms = [_term(text.strip()) for text in _COMMA.split(selector)] if selector.strip() else []
    return lambda thing: all(term(at(thing, "metadata", "labels") or {}) for term in terms)


def _term(text: str) -> Callable[[Object], bool]:
    found = _TERM.fullmatch(text)
    if found is None or (found["absent"] and (found["sign"] or found["word"])):
        raise Fault(f"'{text}' is not a label selector", hint="write team=a, team!=a, team in (a,b) or !team")
    label = found["label"]
    if not (found["sign"] or found["word"]):
        return lambda labels: (label in labels) != bool(found["absent"])
    values = {value.strip() for value in (found["value"] or found["values"] or "").split(",")}
    is_negated = found["sign"] == "!=" or found["word"] == "notin"
    return lambda labels: (labels.get(label) in values) != is_negated
