"""Noticing a refused status. tests/cluster shows that Crossplane behaves as these tests assume."""

import pytest

from fn_templating.function import function
from fn_templating.function.settings import Settings
from fn_templating.function.source.facts import PIPELINE_KEY
from fn_templating.limits import Outgrown
from tests.function.admission.kit import NUMBER, TEXT, fields, revision_of, stored, xrd_of
from tests.harness import go, jinja, run, status_doc

ACCEPTED = "TemplateStatusAccepted"
STATUS = fields(at=TEXT | {"format": "date-time"}, size=NUMBER)
REFUSED = "template:4: the XR's status is not being stored, with changes to status.at"
FATAL = 'cannot compose resources: pipeline step "{}" returned a fatal result: {}'


class Pipeline:
    """A step of ours and those after it, for one XR that stays as it is until a test changes it."""

    def __init__(self, wait, status, dialect=jinja, schema=STATUS, live=None, state=None, **later):
        self._wait, self._state = wait, state or {}
        self.step = dialect(status_doc(status))
        revision = revision_of(self.step, **later)
        self.settings = Settings(serves_controller=True)
        self.cluster = [revision, *([xrd_of(schema)] if schema else [])]
        self.xr = stored(live, revision)

    def reconcile(self, after=6):
        self._wait(after)
        return run(self.step, xr=self.xr, cluster=self.cluster, settings=self.settings, **self._state)

    def faults(self, reconciles=6, after=6):
        """By the reconcile's number."""
        found = {}
        for number in range(1, reconciles + 1):
            for result in self.reconcile(after).response.get("results", ()):
                if result["severity"] == "SEVERITY_FATAL":
                    found[number] = result["message"].partition(" (hint")[0]
        return found

    def store(self, *conditions, **status):
        self.xr["status"] = self.xr["status"] | status | {"conditions": list(conditions)}
        self.xr["metadata"]["resourceVersion"] += "1"

    def pass_trial(self):
        self.reconcile()
        message = self.reconcile().conditions[ACCEPTED]["message"]
        self.store({"type": ACCEPTED, "status": "True", "message": message}, synced())


def synced(error=None, reason="ReconcileError"):
    state = {"status": "False", "reason": reason, "message": error} if error else {"status": "True"}
    return {"type": "Synced", **state}


@pytest.mark.parametrize("dialect", [jinja, go])
@pytest.mark.parametrize("schema", [STATUS, None], ids=["a format", "no schema"])
def test_a_status_that_is_never_stored_is_a_fault_once(wait, dialect, schema):
    assert Pipeline(wait, "{at: soon}", dialect, schema).faults() == {4: REFUSED}


def test_a_status_that_is_new_on_every_call_is_noticed_too(wait):
    pipeline = Pipeline(wait, "{at: {{ context.now }} }", state={"context": (context := {})})
    faults = []
    for now in "abcd":
        context["now"] = now
        faults += pipeline.faults(1).values()
    assert faults == [REFUSED]


def test_a_condition_in_the_status_that_is_never_stored_is_noticed(wait):
    (fault,) = Pipeline(wait, "{conditions: [{type: Mine}]}", go).faults().values()
    assert fault.endswith("with changes to status.conditions")


def test_the_fault_is_whole_beside_a_secret(wait):
    state = {"credentials": {"db": {"password": "S3cretValue"}}}
    assert Pipeline(wait, "{at: {{ credentials.db.password }} }", state=state).faults() == {4: REFUSED}


def test_the_fault_names_a_problem_that_was_left_to_a_later_function(wait):
    faults = Pipeline(wait, "{sise: 1}", function_kcl={"kind": "KCLInput"}).faults()
    assert faults == {4: "template:4: the XR's status.sise is not declared in the schema"}


def test_calls_in_quick_succession_are_one_try(wait):
    assert Pipeline(wait, "{at: soon}").faults(20, after=0.2) == {}


def test_neither_new_metadata_nor_a_renewed_condition_hides_a_refusal(wait):
    pipeline, faults = Pipeline(wait, "{at: soon}"), []
    for version in "1234":
        pipeline.xr["metadata"] |= {"resourceVersion": version, "annotations": {"seen": version}}
        pipeline.xr["status"]["conditions"] = [{"type": "Responsive", "lastTransitionTime": version}]
        faults += pipeline.faults(1).values()
    assert faults == [REFUSED]


def test_a_status_that_keeps_coming_back_to_one_value_is_no_refusal(wait):
    pipeline = Pipeline(wait, "{size: 1}", live={"size": 2})
    for minute in range(6):
        written = {"subresource": "status", "time": f"2030-01-01T00:0{minute}:00Z"}
        pipeline.xr["metadata"]["managedFields"][0] |= written
        assert ACCEPTED not in pipeline.reconcile().conditions


def test_a_status_that_is_stored_at_once_brings_no_condition(wait):
    pipeline = Pipeline(wait, "{size: 1}")
    assert ACCEPTED not in pipeline.reconcile().conditions
    pipeline.store(synced(), size=1)
    assert all(ACCEPTED not in pipeline.reconcile().conditions for _ in range(5))


def test_what_the_check_takes_out_is_not_tried(wait):
    pipeline = Pipeline(wait, "{at: null, size: 1}", live={"size": 1})
    assert all(ACCEPTED not in pipeline.reconcile().conditions for _ in range(5))


def test_a_status_that_a_later_step_overwrites_is_tried_once(wait):
    pipeline = Pipeline(wait, "{at: soon}", function_kcl={"kind": "KCLInput"})
    pipeline.pass_trial()
    assert all(ACCEPTED not in pipeline.reconcile().conditions for _ in range(5))


@pytest.mark.parametrize("change", ["another field", "the spec"])
def test_a_later_refusal_is_noticed_too(wait, change):
    context = {"size": 1}
    status, state = "{at: soon, size: {{ context.size }} }", {"context": context}
    pipeline = Pipeline(wait, status, live={"size": 1}, state=state, function_kcl={"a": 1})
    pipeline.pass_trial()
    if change == "another field":
        context["size"] = 2
    else:
        pipeline.xr["metadata"]["generation"] = 2
    ((number, fault),) = pipeline.faults().items()
    assert number == 4
    assert "is not being stored, with changes to status.at" in fault


def test_an_overwritten_value_that_is_new_on_every_call_is_tried_once(wait):
    state = {"context": (context := {"now": "a"})}
    pipeline = Pipeline(wait, "{at: {{ context.now }} }", state=state, function_kcl={"a": 1})
    pipeline.pass_trial()
    for now in "bcdef":
        context["now"] = now
        assert ACCEPTED not in pipeline.reconcile().conditions


def test_a_status_that_repeats_the_condition_starts_no_new_trial(wait):
    """A debug report of the XR does so."""
    pipeline = Pipeline(wait, "{at: soon}", function_kcl={"a": 1})
    pipeline.pass_trial()
    pipeline.xr["status"]["debug"] = {"seen": pipeline.xr["status"]["conditions"]}
    assert all(ACCEPTED not in pipeline.reconcile().conditions for _ in range(5))


@pytest.mark.parametrize("error", [None, "Unsynced resources: a"])
def test_two_steps_under_different_function_names_both_pass(wait, error):
    second = jinja(status_doc("{size: 1}"))
    pipeline = Pipeline(wait, "{at: soon}", ours_again=second, function_kcl={"a": 1})
    steps, written = (pipeline.step, second), []
    for reconcile in range(12):
        for pipeline.step in steps:
            reply = pipeline.reconcile(3)
            assert reply.ok
            if ACCEPTED in reply.conditions:
                written.append(reconcile)
                message = reply.conditions[ACCEPTED]["message"]
        if reconcile in written:
            pipeline.store({"type": ACCEPTED, "status": "True", "message": message}, synced(error))
    assert set(written) == {1, 3}


@pytest.mark.parametrize("lack", ["a controller", "the pipeline"])
def test_without_a_controller_or_a_pipeline_the_same_request_gets_the_same_answer(wait, lack):
    pipeline = Pipeline(wait, "{at: soon}")
    if lack == "a controller":
        pipeline.settings = Settings()
    else:
        del pipeline.cluster[0]
    replies = [pipeline.reconcile() for _ in range(6)]
    assert all(reply.ok and ACCEPTED not in reply.conditions for reply in replies)


def test_a_simulator_may_give_the_same_xr_another_schema():
    step, xr = jinja(status_doc("{size: 1}")), stored()

    def simulate(sent):
        sent["extraResources"] = {PIPELINE_KEY: {"items": [{"resource": revision_of(step)}]}}

    assert run([simulate, step], xr=xr, cluster=[xrd_of(STATUS)]).ok
    assert "must be a string" in run([simulate, step], xr=xr, cluster=[xrd_of(fields(size=TEXT))]).fatal


def test_a_call_that_moves_to_a_worker_is_no_try(wait, monkeypatch):
    def outgrow(*_):
        raise Outgrown

    pipeline = Pipeline(wait, "{at: soon}")
    assert pipeline.faults(3) == {}
    with monkeypatch.context() as patch:
        patch.setattr(function, "_hear_echo", outgrow)
        with pytest.raises(Outgrown):
            pipeline.reconcile()
    assert pipeline.faults() == {1: REFUSED}


@pytest.mark.parametrize(
    ("condition", "is_fault"),
    [
        (synced("Unsynced resources: a"), True),
        (synced("paused", "ReconcilePaused"), True),
        (synced(FATAL.format("ours", "a mistake that has been mended")), True),
        (synced(FATAL.format("ours", REFUSED)), False),
        (synced(FATAL.format("function_kcl", "no")), False),
        (synced("cannot compose resources: cannot apply composed resource"), False),
    ],
)
def test_there_is_no_fault_if_the_xr_shows_what_may_be_holding_it_up(wait, condition, is_fault):
    pipeline = Pipeline(wait, "{at: soon}", function_kcl={"kind": "KCLInput"})
    pipeline.store(condition)
    assert pipeline.faults() == ({4: REFUSED} if is_fault else {})


@pytest.mark.parametrize(
    ("status", "error", "is_returned"),
    [
        ("Unknown", None, True),
        ("Unknown", "Unsynced resources: a", True),
        ("Unknown", FATAL.format("function_kcl", "no"), False),
        ("True", "Unsynced resources: a", False),
    ],
)
def test_the_condition_is_restored_once_an_error_is_over(wait, status, error, is_returned):
    pipeline = Pipeline(wait, "{size: 1}", function_kcl={"kind": "KCLInput"})
    pipeline.store({"type": ACCEPTED, "status": status}, synced(error), size=1)
    assert (ACCEPTED in pipeline.reconcile().conditions) == is_returned
