"""Small Compositions, XRs and definitions for the tests of the commands."""

import click
from click.testing import CliRunner

from fn_templating.cli.main import main
from fn_templating.data.yaml import dump, load_all
from fn_templating.devtools.manifests.files import objects_in, parse_documents
from fn_templating.devtools.manifests.objects import KEY_ANNOTATION, stream
from fn_templating.devtools.simulator.cluster import Cluster
from fn_templating.devtools.simulator.inputs import Inputs
from fn_templating.function.settings import Settings

API = "example.org/v1"
XR = {"apiVersion": API, "kind": "XApp", "metadata": {"name": "shop"}, "spec": {"size": 2}}
READY = {"conditions": [{"type": "Ready", "status": "True"}]}


def doc(key, body="", kind="Thing", api_version=API, after=None):
    """One document of a template."""
    annotations = f"templating.fn.crossplane.io/name: '{key}'"
    if after:
        annotations += f", templating.fn.crossplane.io/after: {after}"
    return (
        f"---\napiVersion: {api_version}\nkind: {kind}\nmetadata:\n  annotations: {{{annotations}}}\n{body}\n"
    )


def xr_status(fields):
    return f"---\napiVersion: {API}\nkind: XApp\nstatus: {fields}\n"


NETWORK = (
    doc("net", "spec: {size: {{ xr.spec.size }} }")
    + doc("subnet", "spec: {network: {{ resources.net.status.id }} }")
    + xr_status("{network: {{ resources.net.status.id }} }")
)


def step(template, name="compose", **fields):
    source = {"inline": {"template": template}} if isinstance(template, str) else template
    given = {"apiVersion": "templating.fn.crossplane.io/v1beta1", "kind": "Template", **source}
    return {"step": name, "functionRef": {"name": "function-templating"}, "input": given, **fields}


def other_step(name="other"):
    return {"step": name, "functionRef": {"name": f"function-{name}"}}


def composition(*steps):
    pipeline = [step(given) if isinstance(given, str) else given for given in steps]
    spec = {"compositeTypeRef": {"apiVersion": API, "kind": "XApp"}, "mode": "Pipeline", "pipeline": pipeline}
    return {"apiVersion": "apiextensions.crossplane.io/v1", "kind": "Composition", "spec": spec}


def operation(template):
    spec = {"mode": "Pipeline", "pipeline": [step(template)]}
    return {
        "apiVersion": "ops.crossplane.io/v1alpha1",
        "kind": "Operation",
        "metadata": {"name": "op"},
        "spec": spec,
    }


def thing(name, kind="Thing", api_version=API, metadata=None, **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, **(metadata or {})}, **fields}


def observed(key, metadata=None, **fields):
    return thing(f"shop-{key}", metadata={"annotations": {KEY_ANNOTATION: key}, **(metadata or {})}, **fields)


def config_map(name, namespace, labels=None, **data):
    return thing(name, "ConfigMap", "v1", {"namespace": namespace, "labels": labels or {}}, data=data)


def fields(**properties):
    return {"type": "object", "properties": properties}


def crd(kind="Thing", scope="Cluster", **parts):
    version = {"name": "v1", "served": True, "schema": {"openAPIV3Schema": fields(**parts)}}
    spec = {"group": "example.org", "names": {"kind": kind}, "scope": scope, "versions": [version]}
    return {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "spec": spec}


def xrd(scope="LegacyCluster", **parts):
    names = {"apiVersion": "apiextensions.crossplane.io/v2", "kind": "CompositeResourceDefinition"}
    return crd("XApp", scope, **{"spec": fields(size={"type": "integer"}), **parts}) | names


def documents(*objects):
    return list(objects_in(parse_documents(stream(objects), "given.yaml")))


def cluster(*steps, xr=XR, crds=(), objects=()):
    subject, composite = documents(composition(*steps), xr)
    inputs = Inputs(subject, composite, crds=documents(*crds), validates=bool(crds))
    return Cluster(inputs.pipeline(Settings(), "{}"), xr, objects=objects)


def write(folder, name, *contents):
    """Save text, or objects as a stream, and give the path as an argument."""
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    text = "---\n".join(part if isinstance(part, str) else dump(part, sort_keys=False) for part in contents)
    path.write_text(text, encoding="utf-8")
    return str(path)


def run(*arguments, **options):
    command = click.Command(None, callback=lambda: main(list(map(str, arguments))))
    return CliRunner().invoke(command, catch_exceptions=False, **options)


def render(folder, steps, *arguments, xr=XR, **files):
    """Run the command. Each keyword is a flag, with the objects of the file that it names."""
    steps = steps if isinstance(steps, list) else [steps]
    flags = [
        f"--{flag.replace('_', '-')}={write(folder, f'{flag}.yaml', *given)}" for flag, given in files.items()
    ]
    return run(
        "render",
        write(folder, "xr.yaml", xr),
        write(folder, "composition.yaml", composition(*steps)),
        *arguments,
        *flags,
    )


def printed(result):
    assert result.exit_code == 0, result.output
    return load_all(result.stdout)
