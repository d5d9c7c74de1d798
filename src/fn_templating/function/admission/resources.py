"""Fitting the desired resources, those of earlier steps too, to what server-side apply accepts."""

import re
from functools import partial

from fn_templating.data.nested import at
from fn_templating.data.values.absent import Path, path_text
from fn_templating.data.wire import raw
from fn_templating.data.wire.decode import RequestMap
from fn_templating.data.wire.encode import encode_struct
from fn_templating.data.wire.messages import Message
from fn_templating.data.wire.search import type_of
from fn_templating.function.admission.fitting import Fitter, Spot
from fn_templating.function.desired.draft import Draft
from fn_templating.function.desired.last_applied import composed_field_sets
from fn_templating.function.source.facts import Facts

# The API server reads metadata by its own rules, and ignores a composed resource's status.
_SKIPPED = ("metadata", "status")
# Maps whose own fields are typed in nearly every CRD. Further in, a null may be meant, as in a chart's values.
_USUALLY_TYPED = (("spec",), ("spec", "forProvider"), ("spec", "initProvider"))
# The CRDs of these providers are generated from Terraform's schemas, which have no free-form or nullable field.
_is_typed_throughout = re.compile(r"(.+\.)?(aws|azure|azuread|gcp)(\.m)?\.upbound\.io/").match


def admit_resources(desired: Message, draft: Draft, facts: Facts) -> None:
    copies = draft.notes.kept if draft.notes.kept and facts.has_schemas else ()
    if not copies and not raw.count_of_nothing(desired.SerializeToString()):
        return
    for key, entry in desired.resources.items():
        wire = entry.resource
        count = raw.count_of_nothing(wire)
        # A Go template's document mostly has empty annotations, once its name is taken out of them.
        if count == 1 and at(draft.resources.get(key), "metadata", "annotations") == {}:
            count = 0
        if count or key in copies:
            body = RequestMap(wire)
            if key in copies or count > raw.count_of_nothing(body.encoded().get("metadata", b"")):
                fitted = _fitted(key, body, draft, facts, is_copy=key in copies)
                if fitted is not body:
                    entry.resource = encode_struct(fitted)


def _fitted(key: str, body: RequestMap, draft: Draft, facts: Facts, *, is_copy: bool) -> dict[str, object]:
    api_version, kind = type_of(body)
    # A CRD's group has a dot. Kubernetes' own kinds take a null for a field that is left out.
    if not api_version or not kind or "." not in api_version.rpartition("/")[0]:
        return body
    live = draft.observed.objects.get(key)
    owned, others = composed_field_sets(live)
    root = Spot((), live, owned, others, None)

    def refuses_null(path: Path) -> bool:
        is_typed = path[:-1] in _USUALLY_TYPED or _is_typed_throughout(api_version) is not None
        return draft.request.is_stored and is_typed

    new_fitter = partial(Fitter, guess_refuses_null=refuses_null, is_copy=is_copy)
    fitter = new_fitter(has_schema=False)
    fitted = fitter.fitted(body, root, _SKIPPED)
    # Before v2.2 only an XR has a schema to ask for, and this is a managed resource.
    if not fitter.guessed or (fitted is body and not facts.has_schemas and at(body, "spec", "forProvider")):
        return body
    later = facts.later_steps()
    if later.has_ours:
        return body
    schema = facts.schema_of(api_version, kind)
    fitter = new_fitter(has_schema=schema is not None, may_keep=not later.may_change(f'"{key}"'))
    fitted = fitter.fitted(body, root._replace(schema=schema), _SKIPPED)
    lineno = next((resource.document.lineno for resource in draft.composed if resource.key == key), None)
    for path in fitter.kept:
        draft.warn(
            lineno,
            f"{path_text(path)} of '{key}' keeps its last value, since it is required and Kubernetes cannot empty it "
            "(hint: give it a value, or remove what it holds with kubectl edit)",
        )
    return fitted
