"""The cluster that a scenario is played in."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from fn_templating.devtools.manifests import compositions
from fn_templating.devtools.manifests.files import (
    Document,
)
from fn_templating.devtools.manifests.objects import Identity, Object, identity
from fn_templating.devtools.manifests.observed import sorted_by_owner
from fn_templating.devtools.scenarios.actions import Actions
from fn_templating.devtools.scenarios.expectations import Aftermath
from fn_templating.devtools.scenarios.model import Scenario, Step
from fn_templating.devtools.scenarios.reading import compositions_in, inputs_of, objects_under
from fn_templating.devtools.simulator import compose
from fn_templating.devtools.simulator.cluster import Cluster, Pass
from fn_templating.devtools.simulator.inputs import Inputs, named_objects
from fn_templating.devtools.simulator.made_up import Maker
from fn_templating.devtools.simulator.pipeline import Pipeline
from fn_templating.devtools.simulator.requirements import Store
from fn_templating.devtools.simulator.simulation import simulate
from fn_templating.function.settings import Settings


class Stage:
    """Holds a scenario's cluster from one step to the next, and plays each step in it."""

    def __init__(
        self, scenario: Scenario, document: Document, nested: Sequence[Document], make: Maker
    ) -> None:
        self._make = make
        self._steps_played = 0
        folder = Path(document.file).parent
        roots = tuple(folder / root for root in scenario.template_roots)
        self._settings = Settings(
            template_roots=roots or Settings.template_roots, new_password=self._password
        )
        self._inputs = inputs = inputs_of(scenario, document, nested)
        self._pipeline = self._pipeline_of(inputs)
        self.secrets = self._pipeline.secrets
        self.cluster = None
        self._objects: dict[Identity, Object] = {identity(thing): thing for thing in inputs.objects()}
        if inputs.xr:
            observed, below = sorted_by_owner(inputs.observed, inputs.xr.data)
            self.cluster = Cluster(self._pipeline, inputs.xr.data, observed, self._objects.values(), below)
            self._objects = self.cluster.objects

    def _pipeline_of(self, inputs: Inputs) -> Pipeline:
        return inputs.pipeline(self._settings, "skipSteps: [{}]")

    def _switch(self, source: Document, cluster: Cluster) -> None:
        """Put a step's Compositions in place of those in use. The live resources stay, as in an upgrade."""
        inputs = self._inputs.with_compositions(compositions_in(source))
        if inputs.xr and "composition" in source.data:
            xr = replace(inputs.xr, data=cluster.xr)
            subject = compositions.composition_for(xr, objects_under(source, "composition"), "composition")
            inputs = replace(inputs, subject=subject)
        self._inputs = inputs
        cluster.pipeline = replace(self._pipeline_of(inputs), secrets=self.secrets)

    def _password(self, key: str, field_name: str, length: int, alphabet: str) -> str:
        """Make a password that is the same on every run. It differs between steps, so a test sees if it is made
        again.
        """
        stream = hashlib.shake_128(f"{self._steps_played}/{key}/{field_name}".encode()).digest(length)
        return "".join(alphabet[byte % len(alphabet)] for byte in stream)

    def play(self, step: Step, source: Document) -> Aftermath:
        self._steps_played += 1
        for thing in named_objects(objects_under(source, "removeRequiredResources")):
            if self._objects.pop(identity(thing), None) is None:
                raise source.fault(f"there is no {identity(thing)} to remove", "removeRequiredResources")
        self._objects |= {
            identity(thing): thing for thing in named_objects(objects_under(source, "requiredResources"))
        }
        if self.cluster is None:
            run = compose.render(self._pipeline, None, {}, Store(self._objects.values()))
            return Aftermath([Pass(run)], {} if run.faults else run.resources, {}, self.secrets)
        if step.model_fields_set & {"composition", "compositions"}:
            self._switch(source, self.cluster)
        actions = Actions(step, source, self.cluster, may_wait=self._steps_played == 1)
        simulation = simulate(
            self.cluster, providers=step.simulate, make=self._make, after_pass=actions.resume
        )
        if not simulation.run.faults:
            actions.check_done()
        if fault := simulation.restlessness():
            raise fault
        passes = [round_.reconcile for round_ in simulation.rounds]
        return Aftermath(passes, self.cluster.everything, self.cluster.xr, self.secrets, self.cluster.ready)
