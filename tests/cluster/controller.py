"""Crossplane's own controller, installed as its Helm chart would install it, but run on loopback.

There is no kubelet and no registry. So each function runs as a local process, and a paused FunctionRevision tells
Crossplane its address. Calls use mutual TLS, and Crossplane has the rights of its chart and RBAC manager.
"""

import base64
import contextlib
import re
import urllib.request

from fn_templating.data.yaml import load_all
from fn_templating.devtools.manifests.objects import conditions_of, identity, patched, without
from tests.cluster import programs
from tests.cluster.kube import CROSSPLANE_USER, eventually
from tests.cluster.programs import HOST
from tests.devtools.kit import thing
from tests.server import running
from tests.server.certificates import write_certificates

PAUSED = "crossplane.io/paused"
_RBAC = "rbac.authorization.k8s.io"
_AGGREGATED = {"rbac.crossplane.io/aggregate-to-crossplane": "true"}
# The RBAC manager has no flag for it, and exits if it is taken.
_RBAC_METRICS_PORT = 8080
# The network is the tests' own. A port that was only found free could be taken while the controller restarts.
_WEBHOOK_PORT, _METRICS_PORT, _HEALTH_PORT, _FIRST_FUNCTION_PORT = range(9440, 9444)


class Controller:
    def __init__(self, api, folder, stack):
        """Whatever it starts ends with the stack."""
        self.api, self._folder = api, folder
        self._program, self._source = programs.named("CROSSPLANE_BIN"), programs.named("CROSSPLANE_SOURCE")
        self._core = stack.enter_context(contextlib.ExitStack())
        self._flags = None
        write_certificates(folder)

        kinds = self._install_crds()
        self.is_v1 = "Operation" not in kinds
        self._install_role()
        self._install_webhook()
        stack.enter_context(api.controllers("garbagecollector,namespace,clusterrole-aggregation"))
        env = {"KUBECONFIG": api.kubeconfig(), "REGISTRY": f"{HOST}:1"}
        stack.enter_context(programs.running_isolated(self._program, folder, "rbac", "start", env=env))
        eventually(lambda: programs.is_listening(_RBAC_METRICS_PORT))
        self._start_functions(stack)
        self.run()

    def run(self, *, default_breaker=False, afresh=False):
        """Have the controller running.

        A test makes an XR's whole life pass in seconds, so the circuit breaker gets a large bucket unless the test is
        about it. A fresh controller has no watches yet.
        """
        flags = {"registry": f"{HOST}:1"} if self.is_v1 else {"enable_operations": "true"}
        if not (self.is_v1 or default_breaker):
            flags["circuit_breaker_burst"] = 1_000_000
        if flags == self._flags and not afresh:
            return
        self._core.close()
        self._core.enter_context(
            programs.running_isolated(
                self._program,
                self._folder,
                "core",
                "start",
                env={"KUBECONFIG": self.api.kubeconfig(CROSSPLANE_USER), "CACHE_DIR": self._folder},
                webhook_port=_WEBHOOK_PORT,
                metrics_port=_METRICS_PORT,
                health_probe_port=_HEALTH_PORT,
                tls_server_certs_dir=self._folder,
                tls_client_certs_dir=self._folder,
                **flags,
            )
        )
        eventually(lambda: self._read(_HEALTH_PORT, "readyz"))
        self._flags = flags

    def define(self, xrd):
        """Apply an XRD, and return once Crossplane watches its kind."""
        if self.is_v1:
            xrd = patched(xrd, {"apiVersion": "apiextensions.crossplane.io/v1", "spec": {"scope": None}})
        names = {"plural": f"{xrd['spec']['names']['kind'].lower()}s"} | xrd["spec"]["names"]
        versions = [version | {"referenceable": True} for version in xrd["spec"]["versions"]]
        metadata = {"name": f"{names['plural']}.{xrd['spec']['group']}"}
        named = identity(
            self.api.apply(
                patched(xrd, {"metadata": metadata, "spec": {"names": names, "versions": versions}})
            )
        )
        eventually(
            lambda: any(
                c["reason"] == "WatchingCompositeResource" for c in conditions_of(self.api.get(named))
            )
        )

    def permit(self, name, groups, resources=("*",)):
        """Give Crossplane more kinds, as installing a provider does."""
        rules = [{"apiGroups": list(groups), "resources": list(resources), "verbs": ["*"]}]
        self.api.apply(thing(name, "ClusterRole", f"{_RBAC}/v1", {"labels": _AGGREGATED}, rules=rules))
        role = identity(thing("crossplane", "ClusterRole", f"{_RBAC}/v1"))
        eventually(lambda: rules[0] in (self.api.get(role)["rules"] or ()))

    def metrics(self):
        """A function that sums the samples of one metric whose labels match a pattern, as they are now."""
        text = self._read(_METRICS_PORT, "metrics")
        return lambda name, labels="": sum(
            float(value)
            for found, value in re.findall(rf"\n{name}{{(.*)}} (\S+)", text)
            if re.search(labels, found)
        )

    @staticmethod
    def _read(port, path):
        without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with without_proxy.open(f"http://{HOST}:{port}/{path}", timeout=30) as response:
            return response.read().decode()

    def _install_crds(self):
        crds = [
            crd
            for file in (self._source / "cluster/crds").glob("*.yaml")
            for crd in load_all(file.read_text())
        ]
        assert crds, "CROSSPLANE_SOURCE has no cluster/crds"
        for crd in crds:
            self.api.define(without(crd, "status"))
        return {crd["spec"]["names"]["kind"] for crd in crds}

    def _install_role(self):
        # The chart's rules are plain YAML, after a head that is a Helm template.
        chart = (self._source / "cluster/charts/crossplane/templates/clusterrole.yaml").read_text()
        (rules,) = load_all(chart[chart.index("\nrules:") :])
        user = {"apiGroup": _RBAC, "kind": "User", "name": CROSSPLANE_USER}
        role = {"apiGroup": _RBAC, "kind": "ClusterRole", "name": "crossplane"}
        aggregation = {"clusterRoleSelectors": [{"matchLabels": _AGGREGATED}]}
        self.api.apply(
            thing("crossplane-chart", "ClusterRole", f"{_RBAC}/v1", {"labels": _AGGREGATED}, **rules)
        )
        self.api.apply(thing("crossplane", "ClusterRole", f"{_RBAC}/v1", aggregationRule=aggregation))
        self.api.apply(
            thing("crossplane", "ClusterRoleBinding", f"{_RBAC}/v1", roleRef=role, subjects=[user])
        )

    def _install_webhook(self):
        """It refuses to delete what a Usage protects."""
        (configuration,) = load_all((self._source / "cluster/webhookconfigurations/usage.yaml").read_text())
        for webhook in configuration["webhooks"]:
            webhook["clientConfig"] = {
                "url": f"https://{HOST}:{_WEBHOOK_PORT}{webhook['clientConfig']['service']['path']}",
                "caBundle": base64.b64encode((self._folder / "ca.crt").read_bytes()).decode(),
            }
        self.api.apply(configuration)

    def _start_functions(self, stack):
        ours = stack.enter_context(running.started(env={"TLS_SERVER_CERTS_DIR": str(self._folder)}))
        self._register("function-templating", ours.address)
        for port, (name, variable) in enumerate(programs.FUNCTIONS.items(), _FIRST_FUNCTION_PORT):
            if program := programs.named(variable):
                address = f"{HOST}:{port}"
                stack.enter_context(
                    programs.running_isolated(
                        program, self._folder, address=address, tls_certs_dir=self._folder
                    )
                )
                self._register(name, address)

    def _register(self, name, address):
        api_version, image = "pkg.crossplane.io/v1", f"{HOST}:1/unused/{name}:v0.0.0"
        paused, never = {"annotations": {PAUSED: "true"}}, {"packagePullPolicy": "Never"}
        self.api.apply(thing(name, "Function", api_version, paused, spec={"package": image, **never}))
        metadata = paused | {"labels": {"pkg.crossplane.io/package": name}}
        spec = {"desiredState": "Active", "revision": 1, "image": image, **never}
        revision = self.api.apply(thing(name, "FunctionRevision", api_version, metadata, spec=spec))
        status = {"endpoint": f"dns:///{address}", "capabilities": ["composition", "operation"]}
        self.api.patch(revision, {"status": status}, subresource="status")
