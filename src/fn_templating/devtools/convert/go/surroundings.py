"""Reads from a pipeline's other steps how far it is safe for one step to wait."""

import re
from collections.abc import Sequence

from fn_templating.data.nested import at
from fn_templating.devtools.convert.go.waiting import Surroundings
from fn_templating.devtools.convert.steps import Step
from fn_templating.devtools.manifests.files import Document

_READS_NOTHING = re.compile(r"auto-?ready")
_SELECTS_ENVIRONMENT = re.compile(r"environment-?configs")
_FETCHES = re.compile(r"extra-?resources")
# A status that is read, other than for the fields that only composed resources have.
_READS_STATUS = re.compile(r'[."]status\b(?!"?[ .]"?(atProvider|conditions))|[fF]ieldPath\W+status')


def _is_function(step: Document, *names: re.Pattern[str]) -> bool:
    called = f"{at(step.data, 'input', 'apiVersion')} {at(step.data, 'functionRef', 'name')}"
    return any(name.search(called) for name in names)


def _text_of(step: Document) -> str | None:
    """Return all that a step says, if it is a template or patches that are in the file."""
    given = at(step.data, "input")
    is_inline = at(given, "kind") == "GoTemplate" and at(given, "inline")
    return str(given) if is_inline or at(given, "kind") == "Resources" else None


def surroundings_of(step: Step, sources: Sequence[str]) -> Surroundings | None:
    """Return None if a step is one that may hold resources back or filter them, as function-sequencer does."""
    known = (_READS_NOTHING, _SELECTS_ENVIRONMENT, _FETCHES)
    earlier = [_text_of(one) for one in step.earlier_steps if not _is_function(one, *known)]
    later = [_text_of(one) for one in step.later_steps if not _is_function(one, *known)]
    if None in later:
        return None
    selectors = [str(one.data) for one in step.earlier_steps if _is_function(one, _SELECTS_ENVIRONMENT)]
    may_change_environment = any(map(_READS_STATUS.search, selectors)) or any(
        text is None or re.search("Context|ToEnvironment", text) for text in earlier
    )
    everything = [*sources, *(str(one.data) for one in (*step.earlier_steps, *step.later_steps))]
    return Surroundings(
        xr_kind=step.xr_kind,
        composed_earlier=() if None in earlier else step.composed_earlier,
        has_steady_environment=not may_change_environment,
        is_status_read=None in earlier or any(map(_READS_STATUS.search, everything)),
        are_resources_read=any(re.search(r"desired|'kind': 'Resources'", text or "") for text in later),
    )
