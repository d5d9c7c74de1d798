import random
import time
import timeit

import pytest
import yaml

from fn_templating.templates.outline.lines import (
    HOLE,
    LONGEST_PATH,
    Item,
    Position,
    Role,
    indentation,
    read_line,
    without_comment,
)


def read(text):
    """Each part of the text, with the number of its line from 0."""
    position, found = Position(), []
    for number, line in enumerate(text.split("\n")):
        position, parts = read_line(position, line)
        found += [(number, part) for part in parts]
    return found


def described(part):
    path = ".".join("-" if isinstance(step, Item) else step for step in part.path)
    text = "" if part.role is Role.KEY or not part.text else f" = {part.text}"
    return f"{part.role.name.lower()} {path}{text}".strip().replace(HOLE, "§")


# § stands for a printed value.
EXAMPLES = {
    "nested maps": ("a:\n  b: 1\nc: 2", "key a; key a.b; value a.b = 1; key c; value c = 2"),
    "a list at its key's column": ("a:\n- x\nb:", "key a; key a.-; value a.- = x; key b"),
    "a list in a list": ("- - a: 1\n    b:", "key -; key -.-; key -.-.a; value -.-.a = 1; key -.-.b"),
    "a value below its key": ("a:\n  x", "key a; value a = x"),
    "comments": ("# a: 1\nb: x#y # c: 2", "key b; value b = x#y"),
    "colons in words": ("a:b: http://c", "key a:b; value a:b = http://c"),
    "quoted keys": ("'it''s':\n" r'"a\"\u00e9":', "key it's; key a\"é"),
    "an escape that YAML lacks": (r'"\q":', r"key \q"),
    "a quoted value": ('a: "b: #c" # d', "key a; value a = b: #c"),
    "quotes over lines": ('a: "x\n  b: y"\nc:', "key a; value a = x; text a =   b: y; key c"),
    "plain text over lines": ("a: x\n  - 'y # z\nb:", "key a; value a = x; text a = - 'y; key b"),
    "a block scalar": (
        "a: |-\n  b: 1\n\n  # c\nd:",
        "key a; value a = §; text a = b: 1; text a = # c; key d",
    ),
    "a block scalar as an item": ("- >\n a: 1\n- b", "key -; value - = §; text - = a: 1; key -; value - = b"),
    "braces": ("a: {b: [x], c: y}", "key a; key a.b; key a.b.-; value a.b.- = x; key a.c; value a.c = y"),
    "JSON": ('{"a":{"b":1}}', "key a; key a.b; value a.b = 1"),
    "braces over lines": (
        "a: {b: x\n  'y, # z\n  c: 1}",
        "key a; key a.b; value a.b = x; text a.b = 'y; key a.c; value a.c = 1",
    ),
    "a pair in a list": ("[a: 1, b]", "key -; key -.a; value -.a = 1; key -; value - = b"),
    "an explicit key": ("? a\n: b: 1\nc:", "key a; key a.b; value a.b = 1; key c"),
    "an explicit key in braces": ("{? a : 1}", "key a; value a = 1"),
    "a key over lines": ("? a\n  b\n: 1", "key a; text § = b; value § = 1"),
    "a list as a key": ("{[a]: 1}", "key §.-; value §.- = a; value § = 1"),
    "anchors and tags": (
        "a: &x !!str b\nc: !<tag:a,b> d",
        "key a; anchor a; tag a; value a = b; key c; tag c; value c = d",
    ),
    "documents": ("a: [\n--- # b\nc: |\n  d\n...\n", "key a; separator; key c; value c = §; text c = d"),
    "dashes that start no document": ("a: |\n  ---\n---b:", "key a; value a = §; text a = ---; key ---b"),
    "Windows line ends": ("a:\r\n  b: 1\r\n", "key a; key a.b; value a.b = 1"),
    "a no-break space": ("\xa0a: b\xa0#c", "key \xa0a; value \xa0a = b\xa0#c"),
    "printed keys and values": ("§: §\nx-§: a §", "key §; value § = §; key x-§; value x-§ = a §"),
    "a printed line": ("a:\n  b:\n  §\n    c:", "key a; key a.b; loose a = §; key a.b.c"),
    "a printed line in a block scalar": ("a: |\n  §", "key a; value a = §; text a = §"),
    "a key after a scalar, as in another branch": ("a: x\n  b:", "key a; value a = x; key a.b"),
}


@pytest.mark.parametrize(("text", "expected"), EXAMPLES.values(), ids=EXAMPLES)
def test_each_part_has_its_role_and_path(text, expected):
    assert "; ".join(described(part) for _, part in read(text.replace("§", HOLE))) == expected


def test_parts_know_their_columns():
    line = '- a: {b: "c"} # d'
    assert [line[part.start : part.end] for _, part in read(line)] == ["-", "a", "b", '"c"']


def test_two_branches_can_be_read_from_one_position():
    above, _ = read_line(Position(), "a:")
    assert [read_line(above, line)[0].path for line in ("  b: [", "  c:")] == [("a", "b"), ("a", "c")]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a: b # c", "a: b "),
        ("a: '#' #", "a: '#' "),
        ("a: b#c", "a: b#c"),
        (" # a", " "),
        ("[a] # b", "[a] "),
    ],
)
def test_a_comment_is_cut_off(line, expected):
    assert without_comment(line, read_line(Position(), line)[1]) == expected


def test_only_spaces_indent():
    assert [indentation(line) for line in ("", "a", "  a", " \ta", "  ")] == [0, 0, 2, 1, 2]


WORDS = [
    *"a b name 1 true - -- --- ... ? : # a: :a a#b ?a -a ' '' \" 'a \"a \\ , [ ] { } &a *a !a | > % é".split(),
    *("", " ", "\t", "\n", "\n\n", "\xa0", "\0", "a: b", "- a", "long" * 35),
]


def random_text(rng):
    words = WORDS if rng.random() < 0.6 else WORDS[:3]
    return rng.choice([" ", " ", ""]).join(rng.choices(words, k=rng.choice([1, 1, 1, 2, 3, 8])))


def random_node(rng, flow_share, depth=0):
    if depth > 3 or (depth and rng.random() < 0.5):
        style = rng.choice([None, None, None, "'", '"', "|", ">"])
        return yaml.ScalarNode("tag:yaml.org,2002:str", random_text(rng), style=style)
    is_flow = rng.random() < flow_share
    children = [random_node(rng, flow_share, depth + 1) for _ in range(rng.randrange(5))]
    if rng.random() < 0.4:
        return yaml.SequenceNode("tag:yaml.org,2002:seq", children, flow_style=is_flow)
    pairs = [(random_node(rng, 0, depth=4), child) for child in children]
    return yaml.MappingNode("tag:yaml.org,2002:map", pairs, flow_style=is_flow)


def random_yaml(rng, flow_share):
    return yaml.serialize_all(
        [random_node(rng, flow_share) for _ in range(rng.choice([1, 1, 2]))],
        Dumper=rng.choice([yaml.SafeDumper, yaml.CSafeDumper]),
        width=rng.choice([10, 20, 80]),
        indent=rng.choice([2, 2, 4]),
        allow_unicode=rng.random() < 0.5,
        canonical=rng.random() < 0.05,
        explicit_end=rng.random() < 0.1,
    )


def parsed_scalars(node, path=()):
    """Each scalar that the real parser finds, with its role and its path."""
    if isinstance(node, yaml.ScalarNode):
        yield node, Role.VALUE, path
    elif isinstance(node, yaml.SequenceNode):
        for index, child in enumerate(node.value):
            yield from parsed_scalars(child, (*path, index))
    else:
        for key, value in node.value:
            is_one_line = key.start_mark.line == key.end_mark.line
            below = (*path, key.value if is_one_line else HOLE)
            yield key, Role.KEY, below if is_one_line else None
            yield from parsed_scalars(value, below)


def read_scalars(text):
    """Each part that is a scalar or a line of one, with where it starts and with indexes for its items."""
    counts, indexes = {}, {}
    for number, part in read(text):
        if part.role is Role.SEPARATOR:
            counts.clear()
        elif part.role is Role.KEY and isinstance(item := part.path[-1], Item):
            indexes[item] = counts[part.path[:-1]] = counts.get(part.path[:-1], -1) + 1
        elif part.role is not Role.TAG:
            if part.role is Role.KEY:  # A key may be given twice, and its list then starts again.
                counts = {path: count for path, count in counts.items() if len(path) < len(part.path)}
            yield (number, part.start), part.role, tuple(indexes.get(step, step) for step in part.path)


def assert_agrees_with_the_parser(text):
    found = list(read_scalars(text))
    for root in yaml.compose_all(text, yaml.CBaseLoader):
        for node, role, path in parsed_scalars(root):
            end = (node.end_mark.line, node.end_mark.column)
            parts = []
            while found and found[0][0] < end:
                parts.append(found.pop(0)[1:])
            if path is not None and (node.value or node.style):
                assert parts == [(role, path)] + [(Role.TEXT, path)] * (len(parts) - 1), text
    assert not found, text


@pytest.mark.parametrize("flow_share", [0, 0.3, 1], ids=["block", "mixed", "flow"])
def test_paths_agree_with_the_real_parser(flow_share):
    rng = random.Random(1)
    for _ in range(300):
        assert_agrees_with_the_parser(random_yaml(rng, flow_share))


def test_any_text_is_read_without_failing():
    rng = random.Random(1)
    for _ in range(3000):
        text = "".join(rng.choices([*WORDS[:-1], *"\n\n  \r\f", HOLE, ": ", "- ", "? ", "\ud800"], k=12))
        lines = text.split("\n")
        assert all(0 <= part.start <= part.end <= len(lines[number]) for number, part in read(text))


def test_a_path_is_cut_where_it_is_deeper_than_any_value():
    assert len(read("[" * 1000 + "a")[-1][1].path) == LONGEST_PATH


def seconds_to_read(line):
    """timeit turns off the garbage collector, whose pauses depend on what other tests left behind."""
    return timeit.timeit(lambda: read_line(Position(), line), timer=time.process_time, number=1)


@pytest.mark.parametrize("start", ["", "a: ", "a: |", "[", "{", '"'])
def test_time_is_linear_in_the_length_of_a_line(start):
    for unit in ("[", "{a: ", "- ", "? ", " ", "a ", "a:", "a,", "a: b,", "'", "\\", "&a ", "!<", "#", HOLE):
        short, long = (seconds_to_read(start + unit * count + "x") for count in (500, 8000))
        # Linear time makes it 16 times as slow, and quadratic time 256 times.
        assert long < 64 * short + 0.05, unit
