"""Random dependency graphs, outages and edits, on an imitation of Crossplane."""

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from tests.devtools.kit import cluster, step
from tests.harness import XR, doc, jinja, status_doc

KEYS = "abcde"
GUARDS = {"guard": "resources.@.status.id", "ready guard": "resources.@ is ready"}
EDGES = st.sampled_from(["value", "text", "list", "optional", "after", *GUARDS])
# Each resource needs only those before it, so the graph has no cycle. Its step and its place there are free.
GRAPHS = st.fixed_dictionaries(
    {
        key: st.dictionaries(st.sampled_from(KEYS[:n]), EDGES, max_size=2) if n else st.just({})
        for n, key in enumerate(KEYS)
    }
)
PRINTED = {"value": "{{ @ }}", "text": "x-{{ @ }}", "list": "[{{ @ }}]", "optional": "{{ @ | optional }}"}
ANY_KEY = st.sampled_from(KEYS)


def document(key, needs):
    fields = "".join(
        f"  {needed}: {PRINTED[how].replace('@', f'resources.{needed}.status.id')}\n"
        for needed, how in needs.items()
        if how in PRINTED
    )
    after = ",".join(needed for needed, how in needs.items() if how == "after")
    guards = [GUARDS[how].replace("@", needed) for needed, how in needs.items() if how in GUARDS]
    text = doc(key, f"spec:\n  size: {{{{ xr.spec.size }}}}\n{fields}", after=f"'{after}'")
    text += f"{{% if xr.spec.paused == '{key}' %}}{{{{ wait('the user') }}}}{{% endif %}}\n"
    text += status_doc(f"{{{key}: {{{{ resources.{key}.status.id }}}} }}")
    return f"{{% if {' and '.join([f'{key!r} in xr.spec.wanted', *guards])} %}}\n{text}{{% endif %}}\n"


class Lifecycle(RuleBasedStateMachine):
    @initialize(
        graph=GRAPHS,
        order=st.permutations(KEYS),
        split=st.integers(0, len(KEYS) - 1),
        usages=st.booleans(),
        settled=st.booleans(),
    )
    def compose(self, graph, order, split, usages, settled):
        self.graph, self.wanted, self.size = graph, set(KEYS), 1
        parts = [
            "".join(document(key, graph[key]) for key in part)
            for part in (order[:split], order[split:])
            if part
        ]
        steps = [step(jinja(part, usages=usages), f"step-{n}") for n, part in enumerate(parts)]
        self.cluster = cluster(*steps, xr=XR | {"spec": {"size": 1, "wanted": list(KEYS)}})
        if settled:
            self.settle()

    @rule()
    def reconcile(self):
        before = {
            key: set(found["spec"]) for key, found in self.cluster.resources.items() if key in self.wanted
        }
        all_ready = all(self.is_ready(key) for key in self.wanted)
        done = self.cluster.reconcile()
        assert not done.run.faults
        assert before.keys() <= self.cluster.resources.keys()
        assert all(fields <= self.cluster.resources[key]["spec"].keys() for key, fields in before.items())
        assert all_ready or not self.cluster.ready
        for key in set(done.created) & set(KEYS):
            assert all(self.is_ready(needed) for needed, how in self.graph[key].items() if how == "after")
        self.wrote = done.wrote

    @rule(key=ANY_KEY, ready=st.booleans())
    def provide(self, key, ready):
        if key in self.cluster.resources:
            self.cluster.patch(key, {"status": {"id": f"id-{key}"}})
            self.cluster.set_ready(key, ready)

    @rule(key=ANY_KEY, whole=st.booleans())
    def lose(self, key, whole):
        if key in self.cluster.resources:
            self.cluster.delete(key) if whole else self.cluster.patch(key, {"status": None})
        self.reconcile()

    @rule(key=ANY_KEY)
    def edit(self, key):
        """Want a resource with all that it needs, or drop it with all that needs it."""
        if key in self.wanted:
            self.wanted.remove(key)
            for other in KEYS:
                if not self.graph[other].keys() <= self.wanted:
                    self.wanted.discard(other)
        elif self.graph[key].keys() <= self.wanted:
            self.wanted.add(key)
        self.size += 1
        self.cluster.edit_xr({"spec": {"size": self.size, "wanted": sorted(self.wanted)}})

    @rule(key=ANY_KEY)
    def pause(self, key):
        """Nothing but the wait itself then says that the XR is not ready."""
        self.cluster.edit_xr({"spec": {"paused": key}})
        self.lose(key, whole=True)

    @rule()
    def settle(self):
        self.cluster.edit_xr({"spec": {"paused": None}})
        for _ in range(len(KEYS) + 4):
            for key in list(self.cluster.resources):
                self.provide(key, True)
            self.reconcile()
            if not self.wrote:
                break
        else:
            raise AssertionError("it never stops writing")
        sizes = {key: found["spec"]["size"] for key, found in self.cluster.resources.items() if key in KEYS}
        assert sizes == dict.fromkeys(self.wanted, self.size)
        assert self.cluster.ready

    def is_ready(self, key):
        conditions = self.cluster.resources.get(key, {}).get("status", {}).get("conditions", [])
        return any((c["type"], c["status"]) == ("Ready", "True") for c in conditions)


TestLifecycle = Lifecycle.TestCase
TestLifecycle.settings = settings(
    derandomize=True, max_examples=30, stateful_step_count=10, deadline=None, database=None
)
