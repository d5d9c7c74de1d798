"""Converts one step of function-patch-and-transform, by applying its patches in the order that the function does."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from pydantic import ValidationError

from fn_templating.data.kube.readiness import has_own_rule
from fn_templating.data.nested import at
from fn_templating.data.values.absent import Path, path_text
from fn_templating.devtools.convert.jinja.containers import Member, described, member
from fn_templating.devtools.convert.jinja.expression import Expr, Kind, spell
from fn_templating.devtools.convert.jinja.findings import Unconvertible
from fn_templating.devtools.convert.jinja.literals import literal
from fn_templating.devtools.convert.jinja.logic import choice, negation, opposite
from fn_templating.devtools.convert.jinja.scope import Global, global_named, object_schema
from fn_templating.devtools.convert.patches import legacy, model, reporting, status
from fn_templating.devtools.convert.patches.comments import Comments, commented
from fn_templating.devtools.convert.patches.merging import patched
from fn_templating.devtools.convert.patches.model import given, path_of
from fn_templating.devtools.convert.patches.transforms import Transformer
from fn_templating.devtools.convert.patches.tree import (
    Map,
    Node,
    Value,
    expanded,
    leaves,
    node_of,
    over,
    put,
    read,
    value_of,
)
from fn_templating.devtools.convert.patches.writing import Writer
from fn_templating.devtools.convert.steps import Key, Refusal, Remark, Rewrite, Step
from fn_templating.devtools.manifests.files import Document
from fn_templating.function.input import API_VERSION
from fn_templating.function.request import ENVIRONMENT_KEY
from fn_templating.templates.documents.annotations import MERGE, META_API_VERSION, NAME, READY

_XR, _RESOURCE, _ENVIRONMENT, _SECRET = "the XR", "the resource", "the environment", "the Secret"
# What each type of patch reads and writes, by where the patch stands.
_IN_RESOURCE = {
    "FromCompositeFieldPath": (_XR, _RESOURCE),
    "CombineFromComposite": (_XR, _RESOURCE),
    "FromEnvironmentFieldPath": (_ENVIRONMENT, _RESOURCE),
    "CombineFromEnvironment": (_ENVIRONMENT, _RESOURCE),
    "ToCompositeFieldPath": (_RESOURCE, _XR),
    "CombineToComposite": (_RESOURCE, _XR),
    "ToEnvironmentFieldPath": (_RESOURCE, _ENVIRONMENT),
    "CombineToEnvironment": (_RESOURCE, _ENVIRONMENT),
}
_IN_ENVIRONMENT = {
    **dict.fromkeys(
        ("FromCompositeFieldPath", "CombineFromComposite", "ToEnvironmentFieldPath"), (_XR, _ENVIRONMENT)
    ),
    **dict.fromkeys(
        ("ToCompositeFieldPath", "CombineToComposite", "FromEnvironmentFieldPath"), (_ENVIRONMENT, _XR)
    ),
}
_IN_SECRET = dict.fromkeys(("FromCompositeFieldPath", "CombineFromComposite"), (_XR, _SECRET))
_Directions = dict[str, tuple[str, str]]


def convert_step(step: Step) -> Rewrite | Refusal:
    return convert_resources(step, step.document.part("input"), is_legacy=False)


def convert_resources(step: Step, written: Document, *, is_legacy: bool) -> Rewrite | Refusal:
    """`written` is the part of the file that has the input's fields."""
    try:
        resources = model.Resources.model_validate(step.input)
    except ValidationError as error:
        return Refusal([_invalid(written, one["loc"], one["type"], one["msg"]) for one in error.errors()])
    patching = _Patching(step, written, resources, is_legacy)
    template = patching.template()
    if refusals := [remark for remark in patching.remarks if remark.is_refusal]:
        return Refusal(refusals)
    new = {"apiVersion": API_VERSION, "kind": "Template", "inline": {"template": template}}
    return Rewrite(new, [Key(one.name, True) for one in resources.resources], patching.remarks)


def _invalid(written: Document, path: Path, kind: str, message: str) -> Remark:
    if kind == "missing" and path[::2] == ("resources", "name"):
        message = (
            "this resource has no name, and so no key to keep: name every resource without changing their order, "
            "apply that, and convert once each live resource has the annotation "
            "crossplane.io/composition-resource-name"
        )
    elif kind == "extra_forbidden":
        message = f"{path[-1]} is not a field here; remove it, or move it to where it belongs"
    else:
        message = f"{path_text(path)}: {message}"
    return Remark(written.location(*path), message, True)


class _Patching:
    """The objects that patches read and write, as they stand after the patches so far."""

    def __init__(self, step: Step, written: Document, resources: model.Resources, is_legacy: bool) -> None:
        self._step, self._written, self._input, self._is_legacy = step, written, resources, is_legacy
        self._writer = Writer()
        self.remarks: list[Remark] = []
        self._place: Path = ()
        self._xr = described(global_named("xr"), object_schema(step.xr_schema))
        self._sources: dict[str, Node] = {_XR: Value(self._xr)}
        self._targets: dict[str, Node] = {
            _XR: Map(),
            _ENVIRONMENT: Map(under=Value(global_named("environment"))),
        }
        # For the resource at hand, the test of each Required patch, by what it waits for.
        self._required: dict[str, Expr] = {}
        self._comments = Comments(written, step.comments)
        # For each target, its fields with the comments that go above them.
        self._commented: dict[str, list[tuple[Path, list[str]]]] = defaultdict(list)

    def _note(self, message: str) -> None:
        """Cite the line that tells this patch or resource from the others."""
        field = "toFieldPath" if self._place[-2:-1] == ("patches",) else "name"
        self.remarks.append(Remark(self._written.location(*self._place, field), message))

    @contextmanager
    def _at(self, *place: str | int) -> Iterator[None]:
        """Cite this field in remarks, and go on after a refusal, so that all are reported at once."""
        outer, self._place = self._place, place
        try:
            yield
        except Unconvertible as fault:
            self.remarks.append(Remark(self._written.location(*place), str(fault), True))
        self._place = outer

    def template(self) -> str:
        self._apply_all(self._input.environment.patches, _IN_ENVIRONMENT, ("environment",))
        documents: list[Map] = []
        details: Node = Map()
        for position, resource in enumerate(self._input.resources):
            with self._at("resources", position):
                documents.append(self._resource(resource))
                details = reporting.with_details(details, resource)
        with self._at():
            documents += (*self._status(), *self._context(), *self._connection_details(details))
            if not (documents or self._input.resources):
                raise Unconvertible("this step composes and patches nothing, so remove it")
        return self._writer.template(documents)

    def _resource(self, resource: model.Resource) -> Map:
        earlier = member(global_named("desired"), literal(resource.name))
        is_composed = any(Key(resource.name, True).may_equal(key) for key in self._step.earlier_keys)
        if resource.base is None and not is_composed:
            raise Unconvertible("this resource has no base, and no earlier step composes it")
        self._targets[_RESOURCE] = (
            Map(under=Value(earlier)) if resource.base is None else node_of(resource.base)
        )
        self._sources[_RESOURCE] = reporting.observed(resource.name)
        self._required = {}
        self._commented[_RESOURCE] = list(self._comments.of_resource(self._place))
        self._apply_all(resource.patches, _IN_RESOURCE, self._place)
        document = self._targets[_RESOURCE]
        directives = {NAME: literal(resource.name)}
        if is_composed:
            directives[MERGE] = literal("Replace")
        if (ready := reporting.readiness(resource)) is not None:
            directives[READY] = ready
        elif has_own_rule(resource.base or {}):
            self._note("this kind now counts as ready by its own rule, where it needed a Ready condition")
        for name, expr in directives.items():
            document = put(document, ("metadata", "annotations", name), partial(over, Value(expr)))
        assert isinstance(document, Map)
        first = {
            key: document.entries[key]
            for key in ("apiVersion", "kind", "metadata")
            if key in document.entries
        }
        entries = {**first, **document.entries, **self._hidden_waits(document)}
        return self._with_comments(replace(document, entries=entries), _RESOURCE)

    def _with_comments(self, document: Map, target: str, above: Path = ()) -> Map:
        for path, comments in self._commented[target]:
            document = commented(document, (*above, *path), comments) if comments else document
        return document

    def _hidden_waits(self, document: Map) -> dict[str, Node]:
        """A Required patch holds its resource back even if a later patch overwrites its field.

        Each gets a key that is printed only while the document waits, and so is never sent.
        """
        shown = {leaf.awaited for leaf in leaves(document)}
        return {
            f"waits for {awaited}": Value(
                _wait(awaited), (opposite(test) or negation(test),), guards_itself=False
            )
            for awaited, test in self._required.items()
            if awaited not in shown
        }

    def _apply_all(
        self,
        patches: Sequence[model.Patch],
        directions: _Directions,
        owner: Path,
        patch_set: str | None = None,
    ) -> None:
        for position, patch in enumerate(patches):
            with self._at(*owner, "patches", position):
                if patch.type == "PatchSet" and directions is _IN_RESOURCE and patch_set is None:
                    positions = {one.name: index for index, one in enumerate(self._input.patch_sets)}
                    if (index := positions.get(given(patch.patch_set_name, "patchSetName"))) is None:
                        raise Unconvertible(f"there is no patch set {patch.patch_set_name}")
                    found = self._input.patch_sets[index]
                    self._commented[_RESOURCE].append(((), self._comments.of_patch(self._place)))
                    self._apply_all(found.patches, directions, ("patchSets", index), found.name)
                elif patch.type in directions:
                    self._apply(patch, directions, patch_set)
                else:
                    raise Unconvertible(f"a patch of type {patch.type} cannot stand here")

    def _apply(self, patch: model.Patch, directions: _Directions, patch_set: str | None) -> None:
        source, target = directions[patch.type]
        if self._is_legacy:
            self._check_legacy(patch, source, target)
        is_combine = patch.type.startswith("Combine")
        if is_combine:
            fields = [one.from_field_path for one in given(patch.combine, "combine").variables]
        else:
            fields = [given(patch.from_field_path, "fromFieldPath")]
        to_field = given(patch.to_field_path or (None if is_combine else fields[0]), "toFieldPath")
        path = path_of(to_field)
        if target == _XR and not self._reaches_xr(path, patch.policy):
            return
        self._commented[target].append((path, self._comments.of_patch(self._place)))
        value = self._computed(patch, source, fields, path)
        awaited = f"{' and '.join(fields)} of {source}"
        is_required = patch.policy.from_field_path == "Required" or (is_combine and target == _SECRET)
        waits = is_required and bool(value.guards) and target == _RESOURCE
        if waits:
            self._note("a Required patch now waits: without its value, a live resource is kept as it is")
            self._required[awaited] = value.test
        elif is_required and value.guards and directions is not _IN_RESOURCE:
            value = Value(
                choice(value.expr, value.test, spell("fail({0})", literal(f"{awaited} is required")))
            )
        # Crossplane merged the result of a combine with the live object only, and never with the base.
        policy = "Replace" if self._is_legacy and is_combine else patch.policy.to_field_path

        def change(old: Node | None) -> Node:
            if not waits:
                return replace(patched(old, value, policy), patch_set=patch_set)
            applied = patched(old, replace(value, guards=()), policy)
            new = value if applied.expr is value.expr else value.then(applied.expr, guards_itself=False)
            return replace(new.or_else(Value(_wait(awaited))), patch_set=patch_set, awaited=awaited)

        paths = (
            list(expanded(self._targets[target], path)) if "[*]" in to_field and not is_combine else [path]
        )
        if not paths:
            raise Unconvertible(f"{to_field} matches no field, so the patch fails")
        for one in paths:
            self._targets[target] = put(self._targets[target], one, change, reads=policy != "Replace")

    def _check_legacy(self, patch: model.Patch, source: str, target: str) -> None:
        """Report the patches that mean something else in a pipeline."""
        if (source, target) == (_RESOURCE, _ENVIRONMENT):
            raise Unconvertible(
                "a resource's patch of the environment does not mean the same in a pipeline",
                hint="pass the value through the XR's status",
            )
        if (source, target) == (_ENVIRONMENT, _XR):
            self._note(
                "resources now see this field of the XR one reconcile later; read the environment instead"
            )
        if patch.policy.to_field_path != "Replace":
            self._note(
                "mergeOptions also merged with the live object; now the field is only what the template gives"
            )

    def _reaches_status(self, path: Path, policy: model.Policy) -> bool:
        status.check_adds_to_no_earlier_step(
            path, policy.to_field_path != "Replace", self._step.earlier_steps
        )
        if not self._is_legacy:
            return True
        if self._step.xr_schema is None:
            self._note("if the XRD does not declare this field, it is now a fault; --xrd drops such patches")
        elif not status.is_declared(self._step.xr_schema, path):
            self._note(
                "this patch is dropped, since the XRD does not declare its field and so it was never stored"
            )
            return False
        return True

    def _reaches_xr(self, path: Path, policy: model.Policy) -> bool:
        if path[0] == "status":
            return self._reaches_status(path, policy)
        if self._is_legacy:
            raise Unconvertible(
                f"a function cannot write the XR's {path[0]}",
                hint="patch a field of its status instead, and change the patches that read it",
            )
        self._note(
            f"this patch is dropped, since Crossplane ignores what a function writes to the XR's {path[0]}"
        )
        return False

    def _computed(self, patch: model.Patch, source: str, fields: list[str], to_path: Path) -> Value:
        holder = self._targets[_ENVIRONMENT] if source == _ENVIRONMENT else self._sources[source]
        values = []
        for field in fields:
            path = path_of(field)
            if (found := read(holder, path)) is None:
                raise Unconvertible(f"{source} never has {field}, so remove this patch")
            value = value_of(found)
            if source == _XR and path[0] == "status":
                # `optional` would wait for a status that this step writes, and the patch does not.
                value = value.then(value.expr.with_facts(waits=True))
            values.append(value)
        name = next((step for step in reversed(to_path) if isinstance(step, str)), "value")
        name_table = partial(self._writer.name_table, name)
        transformer = Transformer(
            self._note, name_table, " and ".join(fields), self._is_legacy, self._is_legacy
        )
        value = values[0]
        if patch.type.startswith("Combine"):
            value = transformer.formatted(given(patch.combine, "combine").string.fmt, values)
        for transform in patch.transforms:
            value = transformer.apply(value, transform)
        return value

    def _status(self) -> Iterator[Map]:
        if written := read(self._targets[_XR], ("status",)):
            own = {name: Value(member(self._xr, literal(name))) for name in ("apiVersion", "kind")}
            yield self._with_comments(Map({**own, "status": written}), _XR)

    def _context(self) -> Iterator[Map]:
        environment = self._targets[_ENVIRONMENT]
        if isinstance(environment, Map) and environment.entries:
            changes = _without_inherited(environment)
            may_be_map = any(leaf.expr.kind in (Kind.ANY, Kind.DICT) for leaf in leaves(changes))
            if may_be_map and any(at(later.data, "input") for later in self._step.later_steps):
                self._note(
                    "for later steps, a map that is patched into the environment now merges with the old one"
                )
            document = _meta("Context", data=Map({ENVIRONMENT_KEY: changes}))
            yield self._with_comments(document, _ENVIRONMENT, ("data", ENVIRONMENT_KEY))

    def _connection_details(self, details: Node) -> Iterator[Map]:
        if details == Map():
            return
        if self._is_legacy:
            yield _meta("ConnectionDetails", data=details)
            return
        reference = self._secret_reference() or model.SecretReference()
        self._targets[_SECRET] = reporting.secret_metadata(self._xr, reference)
        self._apply_all(reference.patches, _IN_SECRET, ("writeConnectionSecretToRef",))
        yield _meta("ConnectionDetails", metadata=self._targets[_SECRET], data=details)

    def _secret_reference(self) -> model.SecretReference | None:
        """Every step of patches composes the Secret anew, so the last one decides its name."""
        later = [step.data["input"] for step in self._step.later_steps if legacy.is_patching(step.data)]
        if not later:
            return self._input.write_connection_secret_to_ref
        try:
            return model.SecretReference.model_validate(later[-1].get("writeConnectionSecretToRef") or {})
        except ValidationError:
            raise Unconvertible("the writeConnectionSecretToRef of a later step is not valid") from None


def _wait(awaited: str) -> Expr:
    return spell("wait({0})", literal(awaited))


def _meta(kind: str, **fields: Node) -> Map:
    return Map({"apiVersion": node_of(META_API_VERSION), "kind": node_of(kind), **fields})


def _without_inherited(node: Node) -> Node:
    """A Context is merged into the environment, so it need not repeat what that has."""
    if not isinstance(node, Map) or (node.under and not node.under.expr.code.startswith("environment")):
        return node
    is_inherited = node.under is not None and isinstance(node.under.expr.form, Global | Member)
    entries = {key: _without_inherited(child) for key, child in node.entries.items()}
    return replace(node, entries=entries, under=None if is_inherited else node.under)
