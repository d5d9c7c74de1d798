"""Rendering Operations."""

from tests.devtools.kit import (
    config_map,
    doc,
    operation,
    printed,
    run,
    write,
)

OUTPUT = "---\napiVersion: meta.templating.fn.crossplane.io/v1alpha1\nkind: Output\n"


def test_an_operation_prints_its_outputs_and_its_resources_as_they_are(tmp_path):
    template = doc("a", "  name: a\n  namespace: b", "ConfigMap", "v1") + OUTPUT + "data: {count: 1}"
    head, resource = printed(run("render", write(tmp_path, "op.yaml", operation(template))))
    assert head["status"] == {
        "appliedResourceRefs": [{"apiVersion": "v1", "kind": "ConfigMap", "name": "a", "namespace": "b"}],
        "pipeline": [{"step": "compose", "output": {"count": 1}}],
    }
    assert resource["metadata"] == {"name": "a", "namespace": "b"}


def test_a_watch_operation_is_given_its_object(tmp_path):
    watched = "request.requiredResources['ops.crossplane.io/watched-resource']['items'][0].resource"
    given = operation(f"{OUTPUT}data: {{{{ {watched}.data }}}}")
    given |= {"kind": "WatchOperation", "spec": {"operationTemplate": {"spec": given["spec"]}}}
    files = write(tmp_path, "op.yaml", given), "-w", write(tmp_path, "w.yaml", config_map("c", "a", k="v"))
    assert printed(run("render", *files))[0]["status"]["pipeline"][0]["output"] == {"k": "v"}
