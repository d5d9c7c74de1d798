"""A function whose result can be many times its arguments refuses before it builds it."""

import pytest

from fn_templating import limits
from fn_templating.errors import LimitFault
from fn_templating.templates.go.functions import FUNCTIONS
from tests.templates.helpers.test_limits import COPIES, HUGE, ITEMS, SMALL, TEXT, doubled, holding_itself

FULL = list(range(SMALL.items))
LONGEST = "a" * SMALL.value_bytes
LAUGHS = "a: &n0 [x, x]\n" + "".join(f"k{n}: &n{n + 1} [*n{n}, *n{n}]\n" for n in range(40))
WRITERS = ("toJson", "toPrettyJson", "toRawJson", "toYaml", "toString", "quote", "squote", "cat")

CASES = [
    ("repeat", [HUGE, "a"]),
    ("indent", [HUGE, "a"]),
    ("nindent", [1000, "\n" * 100]),
    ("replace", ["", TEXT, TEXT]),
    ("wrapWith", [1, TEXT, TEXT]),
    ("wrap", [1, LONGEST + " a"]),
    ("join", [TEXT, ITEMS]),
    ("cat", COPIES),
    ("quote", ["\\" * 9000]),
    ("squote", [LONGEST]),
    ("splitList", ["", TEXT]),
    ("split", [" ", TEXT]),
    ("toStrings", [[[TEXT]] * 900]),
    ("sortAlpha", [COPIES]),
    ("until", [HUGE]),
    ("untilStep", [0, -HUGE, -1]),
    ("seq", [HUGE]),
    ("append", [FULL, 1]),
    ("prepend", [FULL, 1]),
    ("concat", [ITEMS, ITEMS]),
    ("keys", [dict.fromkeys(map(str, ITEMS))] * 2),
    ("set", [dict.fromkeys(FULL), "a", 1]),
    ("merge", [dict.fromkeys(FULL), {"a": 1}]),
    ("mergeOverwrite", [holding_itself(), holding_itself()]),
    ("deepEqual", [doubled(60), doubled(60)]),
    ("has", [holding_itself(), [holding_itself()]]),
    ("without", [[doubled(60)], 1]),
    ("uniq", [[doubled(60)]]),
    *((name, [value]) for name in (*WRITERS, "deepCopy") for value in (doubled(60), holding_itself())),
    ("toJson", ["<" * 9000]),
    ("toYaml", [{"a": {"b": "a\n" * 4000}}]),
    ("toYaml", ["\0" * 9000]),
    ("fromYaml", [LAUGHS]),
    ("fromYaml", ["[" * 300]),
    ("fromJson", ["[" * 300 + "]" * 300]),
    ("urlJoin", [{"path": TEXT}]),
    ("urlJoin", [{"opaque": TEXT, "query": TEXT}]),
    ("regexMatch", ["[ab]{1000}" * 30, TEXT]),
    ("regexReplaceAll", ["", TEXT, TEXT]),
    ("regexReplaceAllLiteral", ["a", TEXT, TEXT]),
    ("toDate", ["1" * 5000, ""]),
    ("randAlphaNum", [HUGE]),
    ("randBytes", [HUGE]),
    ("setResourceNameAnnotation", [LONGEST]),
    ("htpasswd", [":" + LONGEST, ""]),
    ("genPrivateKey", [LONGEST]),
    ("derivePassword", [1, LONGEST, "", "", ""]),
]


@pytest.mark.parametrize(("name", "arguments"), CASES, ids=[name for name, _ in CASES])
def test_is_refused(name, arguments):
    with limits.Budget(SMALL), pytest.raises(LimitFault, match="limit"):
        FUNCTIONS[name](*arguments)
