"""Pieces of Go templates that several tests put together."""

META = "---\napiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1\n"
LABELS = '{{- define "app.labels" -}}\napp: {{ .name }}\nsize: {{ .size | quote }}\n{{- end }}\n'


def thing(key):
    return f"---\napiVersion: a/v1\nkind: B\nmetadata:\n  annotations:\n    {{{{ setResourceNameAnnotation {key} }}}}\n"


READY = '{{- $ready := getResourceCondition "Ready" (.observed.resources.db | default dict) }}'
