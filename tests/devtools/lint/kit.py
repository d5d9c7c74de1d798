"""Small Compositions to lint. In a template, » marks where a finding is expected."""

import json
import textwrap

from fn_templating.devtools.lint.run import lint

XRD = """\
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata: {name: apps.example.org}
spec:
  group: example.org
  names: {kind: App, plural: apps}
  versions:
  - name: v1
    served: true
    referenceable: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            required: [region, id, tier]
            x-kubernetes-validations: [{rule: self.tier == oldSelf.tier}]
            properties:
              region: {type: string}
              tier: {type: string}
              id: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
              size: {type: integer, default: 1}
              note: {type: string}
              backup:
                type: object
                required: [bucket]
                properties: {bucket: {type: string}, days: {type: integer}}
              users:
                type: array
                items:
                  type: object
                  required: [name]
                  properties: {name: {type: string}, role: {type: string}}
              pools:
                type: object
                additionalProperties: {type: object, properties: {count: {type: integer, default: 1}}}
              extra: {type: object, x-kubernetes-preserve-unknown-fields: true}
          status:
            type: object
            properties:
              url: {type: string}
              zones: {type: array, items: {type: object, properties: {name: {type: string}}}}
"""
HEAD = """\
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: app}
spec:
  compositeTypeRef: {apiVersion: example.org/v1, kind: App}
  mode: Pipeline
  pipeline:
  - step: compose
    functionRef: {name: function-templating}
    input:
"""
JINJA = "apiVersion: templating.fn.crossplane.io/v1beta1\nkind: Template\n"
GO = "apiVersion: gotemplating.fn.crossplane.io/v1beta1\nkind: GoTemplate\nsource: Inline\n"
RESOURCE = "apiVersion: example.org/v1\nkind: Bucket\n"
KEYED = RESOURCE + "metadata:\n  annotations:\n    templating.fn.crossplane.io/name: "
STATUS = "apiVersion: example.org/v1\nkind: App\nstatus:\n"
# A document with the key network, in each dialect, and the start of a document that reads another.
NET = KEYED + "network\n---\n"
GO_NET = RESOURCE + 'metadata:\n  annotations:\n    {{ setResourceNameAnnotation "network" }}\n'
READS = "---\n" + KEYED + "app\nspec:\n  region: "


CRDS = """\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: buckets.example.org}
spec:
  group: example.org
  names:
    kind: Bucket
  scope: Namespaced
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              region: {type: string}
              policy: {type: string, enum: [Delete, Orphan]}
              tags: {type: object, additionalProperties: {type: string}}
              rules: {type: array, items: {type: object, properties: {days: {type: integer}}}}
              logging: {type: object, properties: {target: {type: string}}}
          status:
            type: object
            properties:
              atProvider: {type: object, properties: {endpoint: {type: string}}}
"""


def with_input(fields, dialect=JINJA):
    return HEAD + textwrap.indent(dialect + fields, " " * 6) + "\n"


def composition(template, dialect=JINJA):
    return with_input("inline:\n  template: |\n" + textwrap.indent(template, "    "), dialect)


def quoted(template, dialect=JINJA):
    return with_input(f"inline:\n  template: {json.dumps(template)}", dialect)


def write(folder, files):
    """Write the files without their marks, and give the places of those."""
    places = []
    for name, text in sorted(files.items()):
        for number, line in enumerate(text.removeprefix("\ufeff").split("\n"), 1):
            columns = [at for at, character in enumerate(line) if character == "»"]
            places += [(name, number, at - before + 1) for before, at in enumerate(columns)]
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.replace("»", "").encode())
    return places


def check(folder, files, expected, paths=("",), **options):
    """expected has a word for each mark: the rule, with ? after it for a warning."""
    places = write(folder, files)
    found = lint([folder / path for path in paths], **options).findings
    assert [
        (
            one.place.file.removeprefix(f"{folder}/"),
            *one.place[1:],
            one.rule + "?" * (one.severity == "warning"),
        )
        for one in found
    ] == [(*place, rule) for place, rule in zip(places, expected.split(), strict=True)], found
    return found
