"""One rendering of a Jinja program: the names that depend on the request, and what the template said."""

from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from fn_templating.data.nested import at
from fn_templating.data.values import fragment
from fn_templating.data.values.absent import Absent, Awaits, Misspelt, Path, Wait
from fn_templating.data.values.data import as_text, real, snapshot
from fn_templating.data.values.fragment import Fragment
from fn_templating.data.values.marked import traced
from fn_templating.data.wire.decode import Origin, RequestMap, WatchedMap, read_anew
from fn_templating.errors import Fault, LimitFault, did_you_mean
from fn_templating.function.notes import CONNECTION_DATA, Notes
from fn_templating.function.request import ENVIRONMENT_KEY
from fn_templating.function.scope import generated, request_data
from fn_templating.function.scope.doubts import Doubts, unready_answers
from fn_templating.function.scope.lookups import Lookups
from fn_templating.function.scope.observed import Given
from fn_templating.function.scope.resources import Ask, Resources
from fn_templating.function.source.requirements import Requirements
from fn_templating.templates.helpers.arguments import Helper
from fn_templating.templates.jinja import vocabulary
from fn_templating.templates.jinja.directives import authors_text
from fn_templating.templates.jinja.wrapper import sees_everything, wrapped
from fn_templating.templates.program import JinjaProgram

if TYPE_CHECKING:
    from fn_templating.templates.tracing.trace import Trace

_REQUEST = Origin("request")
_VALUES, _CREDENTIALS, _ENVIRONMENT = Origin("values"), Origin("credentials"), Origin("environment")
_NO_VALUE: Any = object()
_MOST_REMARKS = 10_000


class Remark(NamedTuple):
    """One call of debug() or warn(). Only those of debug() have a label."""

    label: str | None
    value: Any


class Reads(NamedTuple):
    """Which sources one rendering read, so that only one that read something unsettled needs tracing."""

    # Observed keys, and names that are none.
    keys: Iterable[str] = ()
    missing: Collection[str] = ()
    # Whether it may have read any key that is not observed, and any resource's connection details.
    any_missing: bool = False
    connections: Collection[str] = ()
    # What it looked up and did not find, or found unsettled.
    lookups: Collection[Wait] = ()
    xr: WatchedMap | None = None
    context: bool = False
    desired: bool = False
    # Whether the template has a `ready` annotation anywhere, even in a branch that did not run.
    ready_annotation: bool = False

    @property
    def xr_status(self) -> bool:
        return self.xr is not None and self.xr.was_asked_for("status")

    def xr_status_field(self, name: str) -> bool:
        return self.xr is not None and self.xr.may_have_read_status(name)


class RequestNames:
    """The names that a Jinja template gets from the request, such as `xr` and `lookup`, for one rendering."""

    def __init__(
        self,
        given: Given,
        resources: Resources,
        requirements: Requirements,
        fresh_passwords: Mapping[tuple[str, str], str],
    ) -> None:
        self._given, self._observed, self._notes = given.request, given.observed, given.earlier
        self._view = resources
        self._requirements = requirements
        self._watched_xr: WatchedMap | None = None
        self._connections: set[str] = set()
        self._lookups: Lookups | None = None
        self._doubts: Doubts | None = None
        self._sources: Mapping[str, str] = {}
        self.passwords = generated.Passwords(resources, fresh_passwords)
        self.remarks: list[Remark] = []

    def render(self, program: JinjaProgram, tracing: "tuple[Trace, Doubts] | None" = None) -> Fragment:
        trace, self._doubts = tracing or (None, None)
        self._sources = program.sources
        names: dict[str, Any] = {vocabulary.READY_TEST: self._view.test_ready}
        for name in program.request_names:
            member = getattr(self, f"_{name}")
            if name in vocabulary.REQUEST_DATA:
                names[name] = member()
            else:
                names[f"{name}()"] = wrapped(name, member)
        if tracing is not None:
            _add_doubts(names, *tracing)
        try:
            return program.run(names, trace)
        finally:
            names.clear()  # Macros leave reference cycles, which would keep the request alive.

    def reads(self, program: JinjaProgram) -> Reads:
        assumed, mentioned = self._view.assumed, program.request_names
        everything = "request" in mentioned
        asked_ready = [key for question, key in assumed if question is Ask.READY]
        not_found = [name for (question, name), key in assumed.items() if question is Ask.KEY and key is None]
        return Reads(
            self._observed.objects if everything else [*self._view.objects, *asked_ready, *self._connections],
            # `desired.db is ready` asks about the live resource, without looking it up.
            [*not_found, *(key for key in asked_ready if key not in self._observed.objects)],
            everything or (Ask.ADOPTED, None) in assumed,
            self._observed.objects if everything else self._connections,
            [
                *(self._lookups.unsettled if self._lookups else ()),
                *(unready_answers(self._given) if everything else ()),
            ],
            self._watched_xr,
            everything or not mentioned.isdisjoint(("context", "environment")),
            everything or "desired" in mentioned,
            program.mentions_ready_annotation,
        )

    # render() finds each of these by the name that templates use.

    def _xr(self) -> Any:
        if self._given.is_operation:
            return Absent(name="xr").changed(advice="an Operation has no XR")
        if self._watched_xr is None:
            xr = self._given.xr_for_templates
            self._watched_xr = WatchedMap(xr, xr.origin, ())
        return self._watched_xr

    def _resources(self) -> RequestMap:
        return self._view.as_map()

    def _desired(self) -> RequestMap:
        origin, entries = _Desired(self._notes, self._view), self._given.message.desired.resources
        things = {
            key: RequestMap(entry.resource, origin, (key,))
            for key, entry in entries.items()
            if key not in self._notes.kept
        }
        for name, key in self._notes.adopted.items():
            if key in things:
                things[name] = things.pop(key)
        return RequestMap.of(things, origin)

    def _context(self) -> Any:
        context: Any = self._given.context
        for path in self._notes.context_waits:
            absent = self._view.waiting("context", Wait(Awaits.CONTEXT, "", path), path)
            context = _with(
                context, path, absent, context.origin if isinstance(context, RequestMap) else _VALUES, ()
            )
        return context

    def _environment(self) -> Any:
        context = self._context()
        found = context if isinstance(context, Absent) else at(context, ENVIRONMENT_KEY)
        if isinstance(found, RequestMap) and found.is_as_sent:
            return read_anew(found, _ENVIRONMENT)
        return RequestMap(b"", _NoEnvironment("environment")) if found is None else found

    def _values(self) -> RequestMap:
        return read_anew(at(RequestMap(self._given.message.input), "values"), _VALUES)

    def _credentials(self) -> RequestMap:
        found = {
            name: RequestMap.of(_decoded(secret.credential_data.data), _CREDENTIALS, (name,))
            for name, secret in self._given.message.credentials.items()
        }
        return RequestMap.of(found, _CREDENTIALS)

    def _request(self) -> RequestMap:
        xr = None if self._given.is_operation else self._xr()
        data = request_data.request_data(self._given, _REQUEST, xr)
        if self._given.xr_for_templates is not self._given.xr:
            data.get("meta", {}).pop("tag", None)
        return _read_only(data, _REQUEST, ())  # type: ignore[no-any-return]

    def _connection(self, key: str) -> Any:
        name = as_text(key)
        observed_key = self._view.key_for(name)
        self._connections.add(observed_key or name)
        origin = _Connection(observed_key or name, self._view)
        details = observed_key and self._given.message.observed.resources[observed_key].connection_details
        texts = _decoded(details or {})
        if self._view.mark is not None:
            texts = {field: traced(text, origin.resource_keys(())) for field, text in texts.items()}
        found = RequestMap.of(texts, origin) if texts else origin.absent(())
        return found if self._doubts is None else self._doubts.connection(found, observed_key or name)

    @property
    def _lookup(self) -> Helper:
        self._lookups = Lookups(self._requirements, self._view, self._given.namespace)
        return self._lookups.lookup

    @property
    def _password(self) -> Helper:
        return self.passwords.password

    def _file_text(self, name: str) -> str:
        if (text := self._sources.get(name := as_text(name))) is None:
            raise Fault(f"there is no file '{name}'", hint=did_you_mean(name, self._sources))
        return authors_text(text)

    def _unique_name(self, text: str = "") -> str:
        return generated.unique_name(self._given.xr, as_text(text))

    @sees_everything
    def _debug(self, label: Any, value: Any = _NO_VALUE) -> Fragment:
        label, value = ("debug", label) if value is _NO_VALUE else (label, value)
        return self._remark(_message(label), snapshot(real(value)))

    @sees_everything
    def _warn(self, message: Any) -> Fragment:
        return self._remark(None, _message(message))

    def _remark(self, label: str | None, value: Any) -> Fragment:
        if len(self.remarks) >= _MOST_REMARKS:
            raise LimitFault(f"debug() and warn() pass the limit of {_MOST_REMARKS} calls")
        self.remarks.append(Remark(label, value))
        return fragment.NOTHING

    @sees_everything
    def _fail(self, message: Any) -> None:
        raise Fault(_message(message))

    @sees_everything
    def _wait(self, reason: Any = "the template's wait()") -> Fragment:
        absent = self._view.waiting("wait()", Wait(Awaits.REASON, _message(reason)))
        return Fragment(fragment.mark(fragment.SIGNAL), [absent.changed(derived=True)])


def _add_doubts(names: dict[str, Any], trace: "Trace", doubts: Doubts) -> None:
    """Give the names what is uncertain about them."""
    for name in ("xr", "resources", "desired", "context", "request"):
        if name in names:
            names[name] = getattr(doubts, name)(names[name])
    if "environment" in names:
        names["environment"] = doubts.context(names["environment"], (ENVIRONMENT_KEY,))
    for name, add in (("lookup()", doubts.looked_up), ("password()", doubts.password)):
        if name in names:
            names[name] = _and_then(names[name], add)
    trace.pass_on_no_doubt(names.get(f"{name}()") for name in ("debug", "warn", "fail", "wait"))
    trace.treat_as_table(names.get("file_text()"))


def _and_then(first: Helper, second: Helper) -> Helper:
    return lambda *args, **kwargs: second(first(*args, **kwargs))


def _message(value: Any) -> str:
    """The text of a message. If the value is absent the text says so, since the message must still be given."""
    value = real(value)
    return (
        f"({value.spelling} is absent)"
        if isinstance(value, Absent)
        else "null"
        if value is None
        else str(as_text(value))
    )


def _decoded(values: Mapping[str, bytes]) -> dict[str, Any]:
    return {key: _text(key, data) for key, data in values.items()}


def _text(key: str, data: bytes) -> Any:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return Absent(name=f"the text of '{key}'").changed(advice="it is binary; request has it as base64")


def _with(container: Any, path: Path, value: Any, origin: Origin, above: Path) -> Any:
    """A copy of container with value at path."""
    if not path or isinstance(container, Absent):
        return value if not path else container
    items = container.copy() if isinstance(container, dict) else {}
    items[path[0]] = _with(items.get(path[0]), path[1:], value, origin, (*above, path[0]))
    return RequestMap.of(items, origin, above)


def _read_only(value: Any, origin: Origin, path: Path) -> Any:
    if type(value) is not dict:
        return value
    return RequestMap.of(
        {key: _read_only(member, origin, (*path, key)) for key, member in value.items()}, origin, path
    )


class _NoEnvironment(Origin):
    def absent(self, path: Path, misspelt: Misspelt | None = None) -> Absent:
        advice = "no earlier step gave an environment; function-environment-configs does that"
        return super().absent(path).changed(advice=advice)


class _Desired(Origin):
    """The origin of `desired`. A key that an earlier step left out because it waits is waited for, and is no
    mistake.
    """

    def __init__(self, notes: Notes, resources: Resources) -> None:
        super().__init__("desired")
        self._notes = notes
        self._resources = resources

    def absent(self, path: Path, misspelt: Misspelt | None = None) -> Absent:
        if self._notes.is_held_back(key := str(path[0])):
            return self._resources.waiting(self.name, Wait(Awaits.CREATION, key), path).changed(derived=True)
        if self._notes.awaits_desired(path) and (details := self._notes.waiting.get(CONNECTION_DATA)):
            return self._resources.waiting(self.name, details.waits[0], path).changed(derived=True)
        return super().absent(path, misspelt)


class _Connection(Origin):
    def __init__(self, key: str, resources: Resources) -> None:
        super().__init__(f'connection("{key}")')
        self._key = key
        self._resources = resources

    def absent(self, path: Path, misspelt: Misspelt | None = None) -> Absent:
        return self._resources.waiting(self.name, Wait(Awaits.CONNECTION, self._key, path), path)

    def resource_keys(self, path: Path) -> frozenset[str]:
        return frozenset((self._key,))
