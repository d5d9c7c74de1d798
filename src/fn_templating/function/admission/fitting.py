"""Taking out of a body the nulls and the emptied maps that server-side apply would refuse.

When Crossplane applies `tags: {}` over `tags: {a: b}`, the API server removes `a`, takes what is left for null, and
refuses the whole object. It does the same on every later apply. It accepts the object without `tags`, and after that
it accepts `tags: {}`. So an emptied map is left out for one reconcile. That can empty the map around it in turn.

A required map can be neither emptied nor left out. It keeps its last fields, so that other edits still apply.
"""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from fn_templating import limits
from fn_templating.data.kube.schemas import member_schema, refuses_null
from fn_templating.data.nested import at
from fn_templating.data.values.absent import Path
from fn_templating.data.wire.field_sets import cut_down
from fn_templating.data.wire.search import may_hold_nothing
from fn_templating.templates.documents.document import OMIT

# What is taken to be required where there is no schema. Every XR and managed resource has these.
_USUALLY_REQUIRED = (("spec",), ("spec", "forProvider"))
# In a field set, this marks a list's item, or a key that the schema does not name.
_ITSELF = "."


class Spot(NamedTuple):
    """One place in an object, and what the cluster has there."""

    path: Path
    live: Any
    # The field sets of Crossplane and of other managers. None where Crossplane owns nothing.
    owned: Any
    others: list[Any]
    schema: Any

    def under(self, step: str | int, name: str, live: Any) -> "Spot":
        others = [found for other in self.others if (found := at(other, name)) is not None]
        return Spot((*self.path, step), live, at(self.owned, name), others, member_schema(self.schema, step))

    def member(self, key: str) -> "Spot":
        return self.under(key, f"f:{key}", at(self.live, key))

    def item(self, position: int, item: Any) -> "Spot":
        """The place of a list's item. Only a list with key fields has a live counterpart, as any other is replaced
        whole.
        """
        for name in self.owned or ():
            if name.startswith("k:") and _has_keys(item, keys := json.loads(name[2:])):
                live = self.live if isinstance(self.live, list) else ()
                return self.under(position, name, next((one for one in live if _has_keys(one, keys)), None))
        return self.under(position, "", None)

    @property
    def is_left_with_nothing(self) -> bool:
        """Whether Crossplane has members here, and no default or other manager's member would outlast them."""
        ours = [name for name in self.owned or () if name != _ITSELF]
        if not ours or not self.live or any(name != _ITSELF for other in self.others for name in other):
            return False
        if isinstance(self.live, dict):
            return all(f"f:{key}" in self.owned for key in self.live)
        return isinstance(self.live, list) and len(self.live) <= len(ours)


def _has_keys(item: Any, keys: dict[str, Any]) -> bool:
    """Whether an item has these key fields. One that it leaves out is taken to match, since it has a default."""
    return isinstance(item, dict) and all(at(item, key) in (value, None) for key, value in keys.items())


class Fitter:
    """Goes through one body and takes out what would be refused. Without a schema it guesses, and says so."""

    def __init__(
        self,
        *,
        has_schema: bool,
        guess_refuses_null: Callable[[Path], bool],
        may_keep: bool = True,
        is_copy: bool = False,
    ) -> None:
        """`guess_refuses_null` says, where there is no schema, whether a null at a path would be refused.

        With `may_keep` false, a required map is left empty, since a later step may fill it. `is_copy` says that the
        body was copied from the live resource rather than rendered.
        """
        self._has_schema, self._guess_refuses_null = has_schema, guess_refuses_null
        self._may_keep, self._is_copy = may_keep, is_copy
        # Whether it had to guess at something that a schema would tell.
        self.guessed = False
        # The required fields that keep their last values.
        self.kept: list[Path] = []

    def fitted(self, value: dict[str, Any], spot: Spot, skipped: tuple[str, ...] = ()) -> dict[str, Any]:
        """Give the map without what would be refused. If nothing has to change, it is the very same map."""
        limits.check_depth(len(spot.path))
        changes = {}
        for key, member in value.items():
            if key not in skipped and (self._is_copy or may_hold_nothing(member)):
                below = spot.member(key)
                made = self._value(member, below)
                is_live = isinstance(spot.live, dict) and key in spot.live
                if made is None and not is_live and self._is_guessed_null(below):
                    made = OMIT
                if made is OMIT and self._is_required(key, spot):
                    made = self._required(member, below)
                if made is not member:
                    changes[key] = made
        if not changes:
            return value
        return {key: member for key, member in {**value, **changes}.items() if member is not OMIT}

    def _value(self, value: Any, spot: Spot) -> Any:
        if value is None:
            is_refused = refuses_null(spot.schema) or (spot.live is not None and self._is_guessed_null(spot))
            return OMIT if is_refused else None
        if isinstance(value, dict):
            if self._is_copy and value and spot.owned == {}:
                return self._unowned_members(value, spot)
            value = self.fitted(value, spot)
        elif isinstance(value, list):
            value = self._items(value, spot)
        else:
            return value
        if value or not spot.is_left_with_nothing:
            return value
        self.guessed |= not self._has_schema
        is_atomic = at(spot.schema, "x-kubernetes-map-type") == "atomic"
        return OMIT if not self._has_schema or (refuses_null(spot.schema) and not is_atomic) else value

    def _is_guessed_null(self, spot: Spot) -> bool:
        self.guessed |= not self._has_schema
        return not self._has_schema and self._guess_refuses_null(spot.path)

    def _items(self, items: list[Any], spot: Spot) -> list[Any]:
        made = [
            self.fitted(item, spot.item(position, item))
            if isinstance(item, dict) and (self._is_copy or may_hold_nothing(item))
            else item
            for position, item in enumerate(items)
        ]
        return items if all(new is old for new, old in zip(made, items, strict=True)) else made

    def _unowned_members(self, value: dict[str, Any], spot: Spot) -> dict[str, Any]:
        """Give `{}` for a copied map if Crossplane owns none of its fields, or the copy would take them over.

        managedFields writes `{}` both for an atomic map, which is owned whole, and for an empty map that defaults
        have filled. Only the schema tells which it is.
        """
        self.guessed |= not self._has_schema
        is_granular = at(spot.schema, "properties") and at(spot.schema, "x-kubernetes-map-type") != "atomic"
        return {} if is_granular else value

    def _is_required(self, key: str, parent: Spot) -> bool:
        if self._has_schema:
            return key in (at(parent.schema, "required") or ())
        return (*parent.path, key) in _USUALLY_REQUIRED

    def _required(self, given: Any, spot: Spot) -> Any:
        """Choose what to send for a required field whose value is null or empty."""
        if given is None and at(spot.schema, "type") == "object" and not spot.is_left_with_nothing:
            return {}
        # Keys that no schema names are most often free-form, where a null does no harm.
        is_free = not self._has_schema and any(
            _ITSELF in (at(spot.owned, f"f:{k}") or ()) for k in given or ()
        )
        if spot.owned is None or spot.live is None or is_free or not self._may_keep:
            return given
        last = cut_down({"it": spot.live}, {"f:it": spot.owned}, lambda _: False)["it"]
        if isinstance(given, dict) and given and isinstance(last, dict):
            # A field that is on its way out can hold the place while the emptied ones go.
            leaving = {key: member for key, member in last.items() if key not in given}
            if leaving:
                return leaving
        self.kept.append(spot.path)
        return last
