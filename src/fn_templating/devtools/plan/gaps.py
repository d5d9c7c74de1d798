"""What a dump or a snapshot does not tell about an XR, although it could decide a deletion."""

import re
from collections.abc import Collection, Iterator

from fn_templating.devtools.plan.family import Family
from fn_templating.devtools.plan.snapshot import has_stand_in

# Both dialects reach connection details through one of these names.
_reads_connection_details = re.compile(r"\b(?:connection|connectionDetails|get\w+ConnectionDetails)\b").search
_WAY_OUT = "add that to the dump, or plan from a snapshot of --save, which records what does not exist"


def gaps(family: Family, unanswered: Collection[str], templates: Collection[str]) -> Iterator[str]:
    """Give a sentence for each gap. `unanswered` describes the lookups that found nothing in a dump."""
    if has_stand_in(family.xr.get("spec")):
        yield "the snapshot withholds a part of its spec, which is also in a Secret"
    for lookup in sorted(unanswered):
        yield f"it looks up {lookup}, which the dump lacks: {_WAY_OUT}"
    if family.lacking_secrets and any(map(_reads_connection_details, templates)):
        for named in family.lacking_secrets:
            yield f"it reads connection details, and the dump lacks {named}: {_WAY_OUT}"
