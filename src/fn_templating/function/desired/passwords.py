"""Letting new passwords into their Secrets, and nowhere else.

A password that was used before it is stored could be lost, and the database that got it would be locked. So it is
absent in the rendering that counts. A second rendering has it, and only the Secret is taken from that one.
"""

from collections.abc import Mapping

from fn_templating.data.kube.identity import group_kind
from fn_templating.data.nested import at
from fn_templating.data.values.absent import Awaits
from fn_templating.errors import Fault
from fn_templating.function.desired.build import Rendering
from fn_templating.function.desired.keys import Keys
from fn_templating.function.scope.generated import Recipe, secret_field
from fn_templating.templates.documents import annotations

Slot = tuple[str, str]


def take_secrets(
    rendering: Rendering, with_passwords: Keys, missing: Mapping[Slot, Recipe], fresh: Mapping[Slot, str]
) -> None:
    """Replace each waiting Secret in `rendering` with the one from the run that had the new passwords.

    `with_passwords` holds that run's resources. A password that is used and that no Secret stores is a fault.
    """
    documents, keys, holds = rendering
    every = [
        *(r.document for r in documents.resources),
        *documents.statuses,
        *documents.metas,
        *documents.nameless,
    ]
    used = {(w.subject, *w.path) for document in every for w in document.waits if w.awaits is Awaits.PASSWORD}
    for (name, field), recipe in missing.items():
        key = keys.resolve(name)
        waiting, secret = keys.own.get(key), with_passwords.own.get(key)
        if waiting is None or secret is None:
            # An earlier step may be storing it; a hidden document, or one whose key waits, may turn out to.
            if (name, field) not in used or keys.is_earlier(key) or documents.nameless or holds.hidden:
                continue
            raise _lost(
                name,
                field,
                recipe,
                f"no document has that key (its annotation {annotations.NAME} gives it one)",
            )
        is_secret = group_kind(secret.body) == ("", "Secret") or (
            secret.merge == "Patch" and not at(secret.body, "kind")
        )
        if not is_secret or not _stores(secret.body, field, fresh[name, field]):
            # A branch that did not run may store it, once its source settles.
            if (name, field) in used and not holds.omits_from(waiting.document.number):
                raise _lost(name, field, recipe, "its document does not store it there")
        elif all(
            keys.resolve(w.subject) == key for w in waiting.document.waits if w.awaits is Awaits.PASSWORD
        ):
            secret.document.number = waiting.document.number
            keys.own[key] = secret


def _stores(secret: object, field: str, password: str) -> bool:
    try:
        return secret_field(secret, field) == password
    except ValueError:
        return False


def _lost(name: str, field: str, recipe: Recipe, reason: str) -> Fault:
    return Fault(
        f"a new password must go into the field '{field}' of the Secret '{name}', and {reason}",
        hint="otherwise it would change on every reconcile; print it under stringData, or under data with b64encode",
        lineno=recipe.lineno,
    )
