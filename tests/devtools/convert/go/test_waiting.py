"""--idiomatic drops a guard or a default only if the XR still gets to be ready, with the same resources."""

import random

import pytest

from fn_templating.data.nested import at
from fn_templating.data.yaml import load_all
from tests.devtools.convert.go.parts import META
from tests.devtools.convert.kit import convert, go_composition, go_step
from tests.devtools.kit import API, cluster, other_step, run, write

CLOUD = "ec2.aws.upbound.io/v1beta1"
STATUS = f"---\napiVersion: {API}\nkind: XApp\nstatus:\n"
SPEC = "$.observed.composite.resource.spec"


def resource(key, *lines, api_version=CLOUD):
    head = f"---\napiVersion: {api_version}\nkind: Thing\nmetadata:\n  annotations:\n"
    name = f'    {{{{ setResourceNameAnnotation "{key}" }}}}\n'
    return f"{head}{name}spec:\n  forProvider:\n    region: a\n{''.join(lines)}"


def read(key, field="id"):
    return f"$.observed.resources.{key}.resource.status.atProvider.{field}"


def line(value, name="id"):
    return f"    {name}: {{{{ {value} }}}}\n"


def guarded(test, *body):
    return f"{{{{- if {test} }}}}\n{''.join(body)}{{{{- end }}}}\n"


def defaulted(key, name="id", field="id"):
    return line(f'{read(key, field)} | default "" | quote', name)


VPC = resource("vpc")
SUBNET = resource("subnet", line(read("vpc")))


def converted(steps, **options):
    conversion = convert(go_composition(*steps), **options)
    assert conversion.is_complete, conversion.remarks
    return [step | {"credentials": []} for step in load_all(conversion.text)[0]["spec"]["pipeline"]]


def text_of(steps):
    return "".join(at(step, "input", "inline", "template") or "" for step in steps)


def settled(steps):
    """Play the providers until nothing changes. A resource with a reference needs the one that it names to be ready."""
    played, ready = cluster(*steps), set()
    for _ in range(14):
        done = played.reconcile()
        if done.run.faults:
            return None
        ready -= set(done.deleted)
        for key, thing in list(played.resources.items()):
            needed = at(thing, "spec", "forProvider", "otherRef", "name")
            if key not in ready and (needed is None or needed in ready):
                played.patch(key, {"status": {"atProvider": {"id": f"id-{key}"}}})
                played.set_ready(key)
                ready.add(key)
                done.xr_changed = True
        if not done.wrote:
            break
    specs = {key: thing["spec"] for key, thing in played.resources.items()}
    status = {name: value for name, value in played.xr["status"].items() if name != "conditions"}
    return (specs, status) if played.ready else None


DROPPED = {
    "a guard on the field around a document": [VPC + guarded(read("vpc"), SUBNET)],
    "a guard on the resource": [VPC + guarded("$.observed.resources.vpc", SUBNET)],
    "nested guards": [VPC + guarded("$.observed.resources", guarded("$.observed.resources.vpc", SUBNET))],
    "comments after values": [
        VPC.replace('"vpc" }}', '"vpc" }} # {{ 1 }}') + guarded(read("vpc"), SUBNET.rstrip(), " # the VPC\n")
    ],
    "a chain of guards": [
        VPC + guarded(read("vpc"), SUBNET) + guarded(read("subnet"), resource("host", line(read("subnet"))))
    ],
    "a guard around a field": [VPC + resource("subnet", guarded(read("vpc"), line(read("vpc"))))],
    "a default in a resource": [VPC + resource("subnet", defaulted("vpc"))],
    "a default in the status": [VPC + STATUS + defaulted("vpc")],
    "a variable that is tested": [
        VPC + f'{{{{- $id := {read("vpc")} | default "" }}}}\n' + STATUS + guarded('ne $id ""', line("$id"))
    ],
    "a resource of an earlier step": [go_step(VPC), go_step(STATUS + defaulted("vpc"), "status")],
}


@pytest.mark.parametrize("name", DROPPED)
def test_what_waiting_makes_needless_is_dropped(name):
    plain, idiomatic = converted(DROPPED[name]), converted(DROPPED[name], idiomatic=True)
    assert "{% if" in text_of(plain) or "default(" in text_of(plain)
    assert "{%" not in text_of(idiomatic)
    assert "default(" not in text_of(idiomatic)
    assert settled(idiomatic) == settled(plain) is not None


def test_a_resource_under_the_same_condition_is_sure_to_come():
    test = f"{SPEC}.size"
    steps = converted([guarded(test, VPC) + STATUS + guarded(test, defaulted("vpc"))], idiomatic=True)
    assert 'id: "{{ resources.vpc.status.atProvider.id }}"' in text_of(steps)
    assert text_of(steps).count("{% if xr.spec.size %}") == 2


NEEDS_SUBNET = resource("vpc", "    otherRef: {name: subnet}\n")
IS_ON = '(dig "apiextensions.crossplane.io/environment" "isOn" false ($.context | default dict))'
TURNS_ON = META + "kind: Context\ndata:\n  apiextensions.crossplane.io/environment: {isOn: true}\n"
KEPT = {
    "a condition on an environment that a step in between changes": [
        guarded(IS_ON, VPC),
        go_step(TURNS_ON, "between"),
        go_step(guarded(IS_ON, guarded(read("vpc"), SUBNET)), "last"),
    ],
    "a field that may never come": [
        VPC + guarded(read("vpc", "ipv6"), resource("subnet", line(read("vpc", "ipv6"))))
    ],
    "a default for such a field": [VPC + STATUS + defaulted("vpc", field="ipv6")],
    "a provider that may give no ID": [resource("vpc", api_version=API) + guarded(read("vpc"), SUBNET)],
    "a resource that nothing composes": [resource("other") + guarded(read("vpc"), SUBNET)],
    "a resource under a condition": [guarded(f"{SPEC}.vpc", VPC) + guarded(read("vpc"), SUBNET)],
    "a variable that changes between two conditions": [
        "{{- $on := false }}\n"
        + guarded("$on", VPC)
        + "{{- $on = true }}\n"
        + STATUS
        + guarded("$on", defaulted("vpc"))
    ],
    "a resource that is called ready": [
        VPC.replace("spec:", '    gotemplating.fn.crossplane.io/ready: "True"\nspec:')
        + STATUS
        + defaulted("vpc")
    ],
    "a document that does not read the value": [VPC + guarded(read("vpc"), resource("subnet"))],
    "a document that reads it only sometimes": [
        VPC + guarded(read("vpc"), resource("subnet", guarded(f"{SPEC}.link", line(read("vpc")))))
    ],
    "a status that would be given early": [
        VPC + STATUS + guarded(read("vpc"), line(read("vpc")), "    up: true\n")
    ],
    "defaults that break a cycle": [
        resource("vpc", defaulted("subnet")) + resource("subnet", defaulted("vpc"))
    ],
    "a cycle through a reference": [NEEDS_SUBNET + resource("subnet", defaulted("vpc"))],
    "a resource's own ID": [resource("vpc", defaulted("vpc"))],
    "the same key under the opposite test": [
        VPC + guarded(read("vpc"), SUBNET) + guarded(f"not {read('vpc')}", resource("subnet"))
    ],
    "the same field under the opposite test": [
        VPC
        + STATUS
        + guarded(read("vpc"), line(read("vpc")))
        + guarded(f"not {read('vpc')}", "    id: none\n")
    ],
    "an assignment in the guard": [
        VPC
        + "{{- $up := false }}\n"
        + guarded(read("vpc"), "{{- $up = true }}\n", SUBNET)
        + STATUS
        + line("$up")
    ],
    "a status that is read back": [
        VPC
        + guarded(read("vpc"), SUBNET, line("$.observed.composite.resource.status.id", "own"))
        + STATUS
        + defaulted("vpc")
    ],
    "a fallback that means something": [VPC + STATUS + line(f'{read("vpc")} | default "pending"')],
    "a later function that may hold resources back": [
        VPC + guarded(read("vpc"), SUBNET),
        other_step("sequencer"),
    ],
    "a later step that reads the resource": [
        VPC + resource("subnet", defaulted("vpc")),
        go_step(STATUS + line("$.desired.resources.subnet.resource.kind"), "later"),
    ],
}


@pytest.mark.parametrize("name", KEPT)
def test_a_guard_or_a_default_that_may_matter_is_kept(name):
    assert converted(KEPT[name], idiomatic=True) == converted(KEPT[name])


def drawn_template(draw):
    keys = ["a", "b", "c", "d"]

    def field(name):
        key, leaf = draw.choice(keys), draw.choice(["id", "id", "id", "rare"])
        value = line(read(key, leaf), name)
        return draw.choice(
            [defaulted(key, name, leaf), guarded(read(key, leaf), value), f"    {name}: 1\n", ""]
        )

    def document(position):
        reference = f"    otherRef: {{name: {draw.choice(keys)}}}\n" * (draw.random() < 0.1)
        other = draw.choice(keys[:position] or keys)
        tests = [read(other), f"$.observed.resources.{other}", f"{SPEC}.size", f"{SPEC}.off"]
        if not position or draw.random() < 0.4:
            return resource(keys[position], reference, field("one"))
        test = draw.choice(tests)
        value = line(read(other)) if other in test.split(".") else ""
        return guarded(test, resource(keys[position], reference, value, field("one")))

    return "".join(map(document, range(len(keys)))) + STATUS + "    fixed: 1\n" + field("one") + field("two")


def test_drawn_templates_settle_as_they_do_with_their_guards():
    compared = 0
    for seed in range(30):
        template = drawn_template(random.Random(seed))
        plain, idiomatic = converted([template]), converted([template], idiomatic=True)
        if plain != idiomatic and (wanted := settled(plain)):
            assert settled(idiomatic) == wanted, template
            compared += 1
    assert compared > 10


def test_the_command_takes_the_flag(tmp_path):
    path = write(tmp_path, "c.yaml", go_composition(VPC + guarded(read("vpc"), SUBNET)))
    assert "{% if" in run("convert", path).stdout
    done = run("convert", "--idiomatic", path)
    assert (done.exit_code, "{% if" in done.stdout) == (0, False)
