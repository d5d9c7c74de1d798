"""Expressions get the parentheses, quotes and defaults that they need, and no others."""

import random
from dataclasses import fields

import jinja2
import pytest

from fn_templating.devtools.convert.jinja.containers import list_of, map_of, member
from fn_templating.devtools.convert.jinja.defaults import defaulted, optional
from fn_templating.devtools.convert.jinja.expression import Facts, SomeFacts, spell, variable
from fn_templating.devtools.convert.jinja.literals import literal
from fn_templating.devtools.convert.jinja.logic import Check, all_of, any_of, negation, opposite
from fn_templating.devtools.convert.jinja.logic import tested as checked
from fn_templating.devtools.convert.jinja.precedence import Binds
from fn_templating.devtools.convert.jinja.scope import global_named, identifier, object_schema
from fn_templating.devtools.convert.jinja.strings import concat

A, B = variable("a"), variable("b")
XR = global_named("xr", schema=object_schema())
JINJA = jinja2.Environment()


def path(holder, *keys):
    for key in keys:
        holder = member(holder, literal(key))
    return holder


@pytest.mark.parametrize(
    ("made", "code"),
    [
        (spell("{0} | upper", any_of(A, B)), "(a or b) | upper"),
        (any_of(all_of(A, B), A, B), "a and b or a or b"),
        (all_of(any_of(A, B), A), "(a or b) and a"),
        (list_of([any_of(A, B)]), "[a or b]"),
        (opposite(checked(Check.IN, A, B)), "a not in b"),
        (concat(literal("n"), literal(1), A, literal("")), '"n1" ~ a'),
        (path(XR, "metadata", "labels", "a/b"), 'xr.metadata.labels["a/b"]'),
        (path(map_of([(literal("k"), A)]), "k"), "a"),
        (path(defaulted(path(XR, "status"), map_of([])), "id"), "xr.status.id"),
        (defaulted(path(XR, "metadata", "name"), literal("x")), "xr.metadata.name"),
        (defaulted(path(XR, "spec", "a"), literal("x"), if_empty=True), 'xr.spec.a | default("x", true)'),
        (optional(path(XR, "spec", "a")), "xr.spec.a | optional"),
        (optional(path(global_named("resources", waits=True), "db")), "resources.db | default(none)"),
    ],
)
def test_the_code_is_the_shortest_that_is_right(made, code):
    assert made.code == code


@pytest.mark.parametrize("value", [None, True, -3, 1.5, "", 'a"b', "'\"", "a\\n\n\t", "😀\u200b", "{{ x }}"])
def test_jinja_reads_a_literal_as_its_value(value):
    read = JINJA.compile_expression(literal(value).code)()
    assert (type(read), read) == (type(value), value)


def drawn(draw, depth):
    """Return a random expression, and the value that it must have."""
    if not depth:
        number = draw.randint(-2, 2)
        return literal(number), number
    (left, x), (right, y) = (drawn(draw, draw.randrange(depth)) for _ in range(2))
    return draw.choice(
        [
            (all_of(left, right), x and y),
            (any_of(left, right), x or y),
            (opposite(left) or negation(left), not x),
            (checked(Check.EQUAL, left, right), x == y),
            (spell("{0} - {1}", left, right, binds=Binds.SUM), x - y),
            (spell("{0} * {1}", left, right, binds=Binds.PRODUCT), x * y),
            (spell("{0} | abs", left), abs(x)),
        ]
    )


def test_nested_expressions_keep_their_meaning():
    for seed in range(300):
        made, value = drawn(random.Random(seed), 4)
        assert JINJA.compile_expression(made.code)() == value, made.code


@pytest.mark.parametrize(
    ("text", "name"), [("app.labels", "app_labels"), ("xr", "xr_"), ("1", "v1"), ("a", "a_2")]
)
def test_a_new_name_is_valid_and_hides_nothing(text, name):
    assert identifier(text, {"a"}.__contains__) == name


def test_every_fact_can_be_given_by_keyword():
    assert SomeFacts.__annotations__ == {field.name: field.type for field in fields(Facts)}
