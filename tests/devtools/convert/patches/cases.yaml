# Each case is the rest of a resource whose spec is `base`, and `gives` is that spec once it is patched.
# The XR is the one in ../kit.py. With FUNCTION_PATCH_AND_TRANSFORM set, the real function must agree too.
a copy keeps its type:
  patches:
  - {fromFieldPath: spec.size}
  - {fromFieldPath: "spec.users[1].admin", toFieldPath: "spec.a[b.c].d"}
  - {fromFieldPath: "metadata.labels['tier']", toFieldPath: spec.tier}
  gives: {size: 3, a: {b.c: {d: true}}, tier: gold}
an absent source leaves what was there:
  base: {a: 1, empty: {}, items: [{}]}
  patches:
  - {fromFieldPath: spec.none, toFieldPath: spec.a}
  - {fromFieldPath: spec.none, toFieldPath: spec.b.c}
  - {fromFieldPath: spec.none, toFieldPath: spec.empty.c}
  - {fromFieldPath: spec.none, toFieldPath: "spec.items[0].c"}
  - {fromFieldPath: spec.region, toFieldPath: spec.d}
  - {fromFieldPath: spec.none, toFieldPath: spec.d}
  gives: {a: 1, empty: {}, items: [{}], d: eu-west-1}
empty values overwrite:
  base: {a: 1, b: true, c: x}
  patches:
  - {fromFieldPath: spec.zero, toFieldPath: spec.a}
  - {fromFieldPath: spec.disabled, toFieldPath: spec.b}
  - {fromFieldPath: spec.blank, toFieldPath: spec.c}
  gives: {a: 0, b: false, c: ""}
a map is replaced and then added to:
  base: {nested: {old: 1}}
  patches:
  - {fromFieldPath: spec.nested}
  - {fromFieldPath: spec.size, toFieldPath: spec.nested.a.z}
  - {fromFieldPath: spec.none, toFieldPath: spec.nested.a.x}
  gives: {nested: {a: {x: 1, "y": 0, z: 3}, l: [1]}}
text in a base stays text:
  base: {a: "{{ x }}", "{% k": "no", b: "1\n {# 2\n", c: "x\n  y\n", d: "012", e: " a\n\n"}
  gives: {a: "{{ x }}", "{% k": "no", b: "1\n {# 2\n", c: "x\n  y\n", d: "012", e: " a\n\n"}
a wildcard sets the fields that exist:
  base: {rules: [{a: 1}, {b: 1}, {a: 2}]}
  patches: [{fromFieldPath: spec.size, toFieldPath: "spec.rules[*].a"}]
  gives: {rules: [{a: 3}, {b: 1}, {a: 3}]}
combines need every variable:
  base: {b: kept, c: kept}
  patches:
  - type: CombineFromComposite
    toFieldPath: spec.a
    combine:
      strategy: string
      variables: [{fromFieldPath: spec.region}, {fromFieldPath: spec.size}]
      string: {fmt: "%[2]v%%: %[1]s"}
  - type: CombineFromComposite
    toFieldPath: spec.b
    combine:
      strategy: string
      variables: [{fromFieldPath: spec.region}, {fromFieldPath: spec.none}]
      string: {fmt: "%[1]s"}
  - type: CombineFromComposite
    toFieldPath: spec.c
    combine:
      strategy: string
      variables: [{fromFieldPath: spec.script}, {fromFieldPath: spec.size}]
      string: {fmt: "{\n  \"a\": %s,\n  %v\n}\n"}
  gives: {a: "3%: eu-west-1", b: kept, c: "{\n  \"a\": set -e\nrun: it\n,\n  3\n}\n"}
merge policies:
  base: {keep: {team: a, x: b}, force: {team: a, x: b}, add: [a, c], kept: [z], none: {x: b}}
  patches:
  - {fromFieldPath: spec.tags, toFieldPath: spec.keep, policy: {toFieldPath: MergeObjects}}
  - {fromFieldPath: spec.tags, toFieldPath: spec.force, policy: {toFieldPath: ForceMergeObjectsAppendArrays}}
  - {fromFieldPath: spec.zones, toFieldPath: spec.add, policy: {toFieldPath: ForceMergeObjectsAppendArrays}}
  - {fromFieldPath: spec.zones, toFieldPath: spec.kept, policy: {toFieldPath: MergeObjects}}
  - {fromFieldPath: spec.none, toFieldPath: spec.none, policy: {toFieldPath: MergeObjects}}
  gives:
    keep: {team: a, x: b, Env: prod, blank: ""}
    force: {team: core, x: b, Env: prod, blank: ""}
    add: [a, c, b, b]
    kept: [z]
    none: {x: b}
map and match:
  base: {c: kept, e: kept}
  patches:
  - {fromFieldPath: spec.region, toFieldPath: spec.a, transforms: [{type: map, map: {eu-west-1: {z: [1]}}}]}
  - {fromFieldPath: spec.none, toFieldPath: spec.c, transforms: [{type: map, map: {a: b}}]}
  - fromFieldPath: spec.region
    toFieldPath: spec.b
    transforms: &match
    - type: match
      match:
        patterns: [{type: literal, literal: x, result: 1}, {type: regexp, regexp: ^eu, result: 2}]
        fallbackTo: Input
  - {fromFieldPath: spec.name, toFieldPath: spec.d, transforms: *match}
  - {fromFieldPath: spec.none, toFieldPath: spec.e, transforms: *match}
  gives: {a: {z: [1]}, b: 2, c: kept, d: Team-Alpha db, e: kept}
math and convert:
  patches:
  - {fromFieldPath: spec.size, toFieldPath: spec.a, transforms: [{type: math, math: {type: Multiply, multiply: 4}}]}
  - {fromFieldPath: spec.size, toFieldPath: spec.b, transforms: [{type: math, math: {type: ClampMin, clampMin: 5}}]}
  - {fromFieldPath: spec.ratio, toFieldPath: spec.c, transforms: [{type: math, math: {type: ClampMax, clampMax: 1}}]}
  - {fromFieldPath: spec.enabled, toFieldPath: spec.d, transforms: [{type: convert, convert: {toType: string}}]}
  - {fromFieldPath: spec.zero, toFieldPath: spec.e, transforms: [{type: convert, convert: {toType: bool}}]}
  - fromFieldPath: spec.ratio
    toFieldPath: spec.f
    transforms:
    - {type: convert, convert: {toType: int64}}
    - {type: string, string: {type: Format, fmt: "%02dKi"}}
    - {type: convert, convert: {toType: float64, format: quantity}}
  - fromFieldPath: spec.size
    toFieldPath: spec.g
    transforms:
    - {type: string, string: {type: Format, fmt: "[%.0f]"}}
    - {type: convert, convert: {toType: array, format: json}}
  gives: {a: 12, b: 5, c: 1.5, d: "true", e: false, f: 1024, g: [3]}
strings:
  patches:
  - fromFieldPath: spec.region
    toFieldPath: spec.a
    transforms:
    - {type: string, string: {type: TrimPrefix, trim: eu-}}
    - {type: string, string: {type: TrimSuffix, trim: "-1"}}
    - {type: string, string: {type: Replace, replace: {search: w, replace: "<"}}}
    - {type: string, string: {type: Convert, convert: ToUpper}}
    - {type: string, string: {type: Convert, convert: ToBase64}}
    - {type: string, string: {type: Convert, convert: FromBase64}}
    - {type: string, string: {type: Convert, convert: ToJson}}
  - fromFieldPath: spec.region
    toFieldPath: spec.b
    transforms: [{type: string, string: {type: Regexp, regexp: {match: '-(\w+)-', group: 1}}}]
  - {fromFieldPath: spec.ports, toFieldPath: spec.c, transforms: [{type: string, string: {type: Join, join: {separator: ","}}}]}
  - {fromFieldPath: spec.ports, toFieldPath: spec.d, transforms: [{type: string, string: {type: Join, join: {separator: ", "}}}]}
  - {fromFieldPath: spec.ports, toFieldPath: spec.e, transforms: [{type: string, string: {type: Convert, convert: ToAdler32}}]}
  gives: {a: '"\u003cEST"', b: west, c: "80,443", d: "80, 443,", e: "143852008"}
the environment is read as patches left it:
  environment:
  - {fromFieldPath: spec.region, toFieldPath: cluster.region}
  - {fromFieldPath: spec.none, toFieldPath: cluster.name}
  - {fromFieldPath: spec.size, toFieldPath: size, policy: {fromFieldPath: Required}}
  patches:
  - {type: FromEnvironmentFieldPath, fromFieldPath: cluster, toFieldPath: spec.a}
  - {type: FromEnvironmentFieldPath, fromFieldPath: cluster.name, toFieldPath: spec.b}
  - {type: FromEnvironmentFieldPath, fromFieldPath: size, toFieldPath: spec.c}
  gives: {a: {name: blue, region: eu-west-1}, b: blue, c: 3}
a required patch holds back a new resource:
  patches: [{fromFieldPath: spec.none, policy: {fromFieldPath: Required}}]
  gives: null
also if its field is overwritten:
  patches:
  - {fromFieldPath: spec.none, toFieldPath: spec.a, policy: {fromFieldPath: Required}}
  - {fromFieldPath: spec.size, toFieldPath: spec.a}
  gives: null
also if its field is added to:
  patches:
  - {fromFieldPath: spec.none, toFieldPath: spec.a, policy: {fromFieldPath: Required}}
  - {fromFieldPath: spec.size, toFieldPath: spec.a.b}
  gives: null
but not once its value is there:
  patches:
  - {fromFieldPath: spec.region, toFieldPath: spec.a, policy: {fromFieldPath: Required}}
  - {fromFieldPath: spec.size, toFieldPath: spec.a}
  gives: {a: 3}
an item keeps its index when one before it is absent:
  patches:
  - {fromFieldPath: spec.none, toFieldPath: "spec.a[0]"}
  - {fromFieldPath: spec.size, toFieldPath: "spec.a[1]"}
  - {fromFieldPath: spec.none, toFieldPath: "spec.a[2]"}
  - {fromFieldPath: spec.none, toFieldPath: "spec.b[0].x"}
  - {fromFieldPath: spec.size, toFieldPath: "spec.b[2].x"}
  - {fromFieldPath: spec.none, toFieldPath: "spec.c[1]"}
  - {fromFieldPath: spec.size, toFieldPath: "spec.d[1]"}
  - {fromFieldPath: spec.none, toFieldPath: spec.d}
  gives: {a: [null, 3], b: [null, null, {x: 3}], d: [null, 3]}
a null in the base stays if no patch applies:
  base: {values: {a: null, b: null}}
  patches:
  - {fromFieldPath: spec.none, toFieldPath: spec.values.a}
  - {fromFieldPath: spec.other, toFieldPath: spec.values.a}
  - {fromFieldPath: spec.size, toFieldPath: spec.values.b}
  gives: {values: {a: null, b: 3}}
a group that takes no part in a match is empty:
  patches:
  - fromFieldPath: spec.region
    toFieldPath: spec.a
    transforms: [{type: string, string: {type: Regexp, regexp: {match: "(gov-)?west", group: 1}}}]
  gives: {a: ""}
only the number one is true:
  patches:
  - fromFieldPath: spec.size
    toFieldPath: spec.a
    transforms: [{type: convert, convert: {toType: int}}, {type: convert, convert: {toType: bool}}]
  gives: {a: false}
