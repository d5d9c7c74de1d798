"""The names of the directives, which are the annotations that tell the function what to do with a document.

The API versions of the meta kinds are here too.
"""

import re
from typing import Any

from fn_templating.data.values.marked import OUR_DOMAIN, RequestText
from fn_templating.errors import Fault, did_you_mean

META_API_VERSION = "meta.templating.fn.crossplane.io/v1alpha1"
GO_META_API_VERSION = "meta.gotemplating.fn.crossplane.io/v1alpha1"
# The key of the context under which function-go-templating passes on the objects that it asked for.
EXTRA_RESOURCES = "apiextensions.crossplane.io/extra-resources"

OURS = OUR_DOMAIN
NAME = OURS + "name"
PREVIOUS_NAME = OURS + "previous-name"
READY = OURS + "ready"
AFTER = OURS + "after"
MERGE = OURS + "merge"
# This is the only directive that stays on the resource. It has to be on the live object, since it matters when no
# document gives that object any more.
PROTECT = OURS + "protect"
KNOWN = (NAME, PREVIOUS_NAME, READY, AFTER, MERGE, PROTECT)

GO_NAME = "gotemplating.fn.crossplane.io/composition-resource-name"
GO_READY = "gotemplating.fn.crossplane.io/ready"
CROSSPLANE_NAME = "crossplane.io/composition-resource-name"

# The annotations that give a document its key, in order of precedence. Those of other functions count too, so that a
# Composition keeps its keys when it moves to this one.
NAMES = (NAME, GO_NAME, "krm.kcl.dev/composition-resource-name", CROSSPLANE_NAME)
READINESS = (READY, GO_READY, "krm.kcl.dev/ready")
# A Go step obeys function-go-templating's two directives, and these two of ours.
OURS_IN_GO = (PREVIOUS_NAME, PROTECT)
IN_GO = frozenset((GO_NAME, GO_READY, *OURS_IN_GO))
split_at_go_names = re.compile(f"({'|'.join(map(re.escape, sorted(IN_GO)))})").split

_OTHERS = frozenset((*NAMES, *READINESS))


def check_known(annotation: str, lineno: int | None = None) -> None:
    if annotation.startswith(OURS) and annotation not in KNOWN:
        words = [known.removeprefix(OURS) for known in KNOWN]
        hint = did_you_mean(annotation.removeprefix(OURS), words) or f"ours are {', '.join(words)}"
        raise Fault(f"unknown annotation {annotation}", hint=hint, lineno=lineno)


def is_jinja_directive(annotation: object) -> bool:
    return annotation in _OTHERS or (isinstance(annotation, str) and annotation.startswith(OURS))


def replace_in_go(mapping: dict[str, Any], name: str, value: Any) -> None:
    """Set a directive that a Go template's map already has, keeping track of who wrote it.

    The type of the key says whether it was copied from the request. A dict keeps its old key when a value is
    replaced, so plain assignment could make a copied value pass for the template's own, or the reverse.
    """
    if not isinstance(name, RequestText):
        del mapping[name]
    elif not any(isinstance(key, RequestText) for key in mapping if key == name):
        return  # A copy never replaces the template's own.
    mapping[name] = value
