"""Write the schemas of Kubernetes' own kinds from an API server: python -m tools.generate_kubernetes_kinds KUBECTL...

KUBECTL is the command that reaches the server, such as `kubectl --context scratch`. Start that server with
`--runtime-config=api/all=true`, so that the kinds in alpha and beta are there too, and give it no CRD.

Only what validation needs is kept, in the terms of a CRD's schema.
"""

import json
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from fn_templating.devtools.manifests.kubernetes_kinds import FILE

_CREDIT = "From the OpenAPI documents of kube-apiserver. Copyright The Kubernetes Authors, under Apache-2.0."
_FREE = {"x-kubernetes-preserve-unknown-fields": True}
# Types that OpenAPI cannot say in the terms of a CRD. A CRD's own schema refers to itself.
_SPECIAL = {
    "IntOrString": {"x-kubernetes-int-or-string": True},
    "Quantity": {"anyOf": [{"type": "string"}, {"type": "number"}]},
    "JSONSchemaProps": {"type": "object"} | _FREE,
}


def kinds_of(get: Callable[[str], Any]) -> dict[str, Any]:
    """get gives the JSON at a path of the server."""
    kinds: dict[str, Any] = {}
    components: dict[str, Any] = {}
    groups = [one["groupVersion"] for group in get("/apis")["groups"] for one in group["versions"]]
    for api_version in ("v1", *groups):
        root = f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
        schemas = get(f"/openapi/v3{root}")["components"]["schemas"]
        components |= schemas
        group, _, version = api_version.rpartition("/")
        for served in get(root)["resources"]:
            # Crossplane applies with a patch.
            if "/" in served["name"] or "patch" not in served["verbs"]:
                continue
            wanted = {"group": group, "version": version, "kind": served["kind"]}
            (name,) = (
                n for n, one in schemas.items() if wanted in one.get("x-kubernetes-group-version-kind", ())
            )
            kind = kinds.setdefault(
                f"{group}/{served['kind']}", {"namespaced": served["namespaced"], "versions": {}}
            )
            kind["versions"][api_version] = name
    types = _Types(components)
    for kind in kinds.values():
        kind["versions"] = {api_version: types.add(name) for api_version, name in kind["versions"].items()}
    server = get("/version")
    version = f"{server['major']}.{server['minor']}"
    return {"credit": _CREDIT, "version": version, "kinds": kinds, "types": types.added}


class _Types:
    def __init__(self, components: dict[str, Any]) -> None:
        self._components = components
        self.added: dict[str, Any] = {}

    def add(self, name: str) -> str:
        """Gives the type's short name, such as apps.v1.Deployment."""
        short = ".".join(name.split(".")[-3:])
        if short not in self.added:
            self.added[short] = _SPECIAL.get(name.rpartition(".")[2]) or self._compact(self._components[name])
        return short

    def _compact(self, schema: dict[str, Any]) -> dict[str, Any]:
        if reference := schema.get("allOf", [schema])[0].get("$ref"):
            return {"$ref": self.add(reference.rpartition("/")[2])}
        made = {"type": schema["type"]} if "type" in schema else {}
        if "enum" in schema:
            # The server cannot tell an empty string from a field that is left out.
            made["enum"] = list(dict.fromkeys((*schema["enum"], "")))
        for keyword in schema.keys() & {"items", "additionalProperties"}:
            made[keyword] = self._compact(schema[keyword])
        if fields := schema.get("properties"):
            made["properties"] = {name: self._compact(one) for name, one in fields.items()}
            # A field with an empty default is marked as required whether or not the server insists on it.
            if required := [
                n for n in schema.get("required", ()) if n == "name" or "default" not in fields[n]
            ]:
                made["required"] = required
        elif made.get("type", "object") == "object" and "additionalProperties" not in made:
            made |= _FREE
        return made


def as_text(data: dict[str, Any]) -> str:
    """JSON with a line for each kind and type, so that a new version gives a diff that can be read."""

    def compact(value: Any) -> str:
        return json.dumps(value, separators=(",", ":"), sort_keys=True)

    def lines(members: dict[str, Any], spell: Callable[[Any], str]) -> str:
        return "{\n" + ",\n".join(f"{compact(key)}:{spell(members[key])}" for key in members) + "\n}"

    def section(value: Any) -> str:
        return lines(dict(sorted(value.items())), compact) if isinstance(value, dict) else compact(value)

    return lines(data, section) + "\n"


def main(kubectl: list[str]) -> None:
    def get(path: str) -> Any:
        return json.loads(subprocess.check_output([*kubectl, "get", "--raw", path]))

    FILE.write_text(as_text(kinds_of(get)), encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
