"""Compare our Go templates with function-go-templating's, on random programs.

The two agree if they give the same text, or if both fail.
"""

import argparse
import json
import random
import re
import sys
from collections import Counter

from fn_templating.data.wire.decode import RequestMap
from fn_templating.data.wire.encode import encode_struct
from fn_templating.errors import Fault
from fn_templating.templates.files import INLINE_NAME, File, Files
from fn_templating.templates.helpers.text import to_bytes
from fn_templating.templates.program import GoOptions, GoProgram
from tools import go_peer

DATA = {
    "s": "hello",
    "u": "h\u00e9 <\u4e16\u754c> 'x' \"y\"\n\U0001f600",
    "e": "",
    "n": 3,
    "z": 0,
    "big": -9007199254740991,
    "f": 2.5,
    "tiny": 1.5e-9,
    "t": True,
    "no": False,
    "null": None,
    "l": ["b", "a", "c"],
    "mixed": [1, "two", None, 0.5, {"s": "in"}, [], False],
    "none": [],
    "m": {"s": "inner", "n": 7, "null": None, "m": {"s": "deep", "l": [1, 2]}, "my-key": "v"},
    "empty": {},
    "ms": [{"s": "x", "n": 1}, {"s": "y", "n": 2, "t": True}, {}],
    "status": {"conditions": [{"type": "Ready", "status": "True", "reason": "Available"}]},
}

# What Go says where we differ on purpose: we take an int64 for an int, and a condition's status for a string.
INTENDED = re.compile(r"expected int; got int64|v1\.ConditionStatus")

# The grammar, by the type that an expression usually has. <name> stands for another rule.
OPERANDS = {
    "str": r"""$.s ; $.u ; $.e ; $.m.s ; $.m.m.s ; "a" ; "" ; "b c" ; `r\n"` ;
        "\t\x41\101\u00e9\U0001F600\\\"" ; "}}" ; "\xff\xc3" ; "\xc3\xa9" ; "\a\x7f\u00a0\ufeff&=+~" ;
        "s" ; "n" ; "10" """,
    "int": r"""$.n ; $.z ; $.big ; $.m.n ; 0 ; 1 ; 2 ; -3 ; +7 ; 0x1F ; 0o17 ; 017 ; 0b101 ; 1_000 ; 'a' ;
        '\n' ; '\'' ; '\xff' ; '\u4e16' ; 9223372036854775807 ; -9223372036854775808 ; 0X_e ; -0 ; 55296""",
    "small": "0 ; 1 ; 2 ; 2 ; 3",
    "float": """$.f ; $.tiny ; 1.0 ; .5 ; -0.0 ; 0. ; 1e3 ; 1e6 ; 123456789.125 ; 1E21 ; 0x1.8p1 ;
        -2.675 ; 1e-5 ; 99999.95 ; 5e-324 ; 1_0.2_5 ; 0.0001 ; -0x1e ; 1.7976931348623157e308 ;
        0x1.fffp0""",
    "bool": "true ; false ; $.t ; $.no",
    "list": "$.l ; $.mixed ; $.none ; $.ms ; $.m.m.l ; list",
    "map": "$.m ; $.empty ; $.m.m ; dict",
    "odd": """$.null ; $.missing ; $.missing.a.b ; $.m.null ; ($.null).a ; . ; . ; <var> ; <var> ; <var> ;
        <var> ; <risky> ; 2i ; 1-2.5i ; ($).m.s ; ($.m).m.l ; dict.a""",
    "risky": "nil ; .s ; .n ; .m.s ; <var>.s ; $.null.a ; $.s.a ; 18446744073709551615 ; $.null ; $.missing",
}
COMMANDS = {
    "str": """print <any> <any> <any> ; println <any> <any> ; printf <format> <any> ;
        printf <format> <float> ; printf <format> <int> ; printf <format> <str> ;
        printf <formats> <any> <small> <any> ; html <any> ; printf "%s-%d/%v" <str> <int> <any> ;
        js <any> <any> ; urlquery <any> ; <any> | print <any> ; print ; <any> | printf <format> ;
        index $.l <small> ; index $.m "my-key" ; include <name> <any> ; <any> | include (print <name>)""",
    "int": "len <str> ; len <list> ; <map> | len ; index $.u <small> ; index $.m.m.l 1",
    "float": "and 1 <float>",
    "bool": """not <any> ; <compare> <int> <int> ; <compare> <str> <str> ; <float> | <compare> <float> ;
        eq <str> <str> <str> ; eq <odd> <any> ; ne <bool> <bool> ; eq <any> nil ; <any> | not""",
    "list": "or <list> <list>",
    "map": 'index $.ms <small> ; index $ "m" "m"',
    "odd": """and <any> <any> ; or <any> <any> <any> ; <any> | and <any> ; <any> | or <any> <any> ;
        index <map> <str> ; index $.mixed <small> ; $.missing.f <any> ; <any> | $.missing.f ;
        or 1 (len 3) ; and 0 (eq) ; <wrong>""",
    "wrong": """call <any> ; <any> <any> ; len <any> ; index <any> <any> ; <compare> <any> <any> ;
        printf <any>""",
}
SPRIG_COMMANDS = {
    "str": """upper <str> ; <str> | trimPrefix <str> ; <any> | quote ; toString <any> ; <any> | toJson ;
        <str> | nindent <small> ; <list> | join "," ; typeOf <any> ; kindOf <any> ; <str> | b64enc ;
        replace <str> <str> <str> ; <any> | toYaml ; repeat 2.0 <str> ; lower <odd> ;
        (getResourceCondition "Ready" $).Status ; (semver "1.2.3-rc").Prerelease""",
    "int": 'add <int> <int> ; sub <int> 1 ; int <any> ; mul <small> <int> ; (semver "1.2.3").Minor',
    "float": "float64 <int> ; addf <small> 0.5",
    "bool": """empty <any> ; hasKey <map> <str> ; hasKey <odd> "s" ; contains <str> <str> ;
        kindIs "map" <any> ; semver "1.2.3" | (semver "1.3.0").LessThan""",
    "list": """list <any> <any> ; until <small> ; splitList "" <str> ; append <list> <any> ;
        keys <map> | sortAlpha ; slice $.l 1 ; getExtraResources $ "x" """,
    "map": """dict <str> <any> "k" <any> ; set $.empty <str> <int> ; unset $.m <str> ; split " " <str> ;
        getComposedResource $ "x" ; pick <map> "s" """,
    "odd": """<any> | default <any> ; ternary <any> <any> <bool> ; coalesce <any> <any> ;
        get $.m <str> ; first <list> ; set $.empty "k" <int> | len | print (len $.empty)""",
}
WORDS = {
    "compare": "eq ; ne ; lt ; le ; gt ; ge",
    "name": '"a" ; "b" ; `a`',
    "any": "<str> ; <int> ; <float> ; <bool> ; <list> ; <map> ; <odd> ; <odd>",
    # Nothing that may be a large number: Go would count up to it.
    "ranged": """<list> ; <list> ; <list> ; <map> ; <map> ; <small> ; $.n ; $.none ; $.missing ; $.null ;
        (list <odd> <any>) ; (or (and (kindIs "map" .) .) $.l) ; $.e""",
}
TEXTS = ["x", " ", "\n", " a \n ", "\t-\n", "} {", "\u00e9\u00a0", "{% y %}{# z #}", "key: "]
DAMAGE = [*"()|.$\"'`,=:-{} \n\\0_e", "{{end}}", "{{else}}", "{{break}}", ":=", "/*", " -}}"]


def choices(*tables):
    merged = {}
    for table in tables:
        for name, rule in table.items():
            merged.setdefault(name, []).extend(choice.strip() for choice in rule.split(";"))
    return merged


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.operands = choices(OPERANDS, WORDS)
        self.commands = choices(COMMANDS, SPRIG_COMMANDS)
        self.variables = []

    def chance(self, probability):
        return self.random.random() < probability

    def program(self):
        definitions = "".join(
            self.tag(f'define "{name}"') + self.definition() + self.tag("end") for name in "ab"
        )
        self.variables = []
        parts = [definitions, self.body(3, in_range=False)]
        self.random.shuffle(parts)
        source = "".join(parts)
        if self.chance(0.08):
            at = self.random.randrange(len(source))
            source = source[:at] + self.random.choice(["", *DAMAGE]) + source[at + self.chance(0.5) :]
        return source

    def definition(self):
        """Its $ is not the data, so most of the fields that it reads are missing or wrong."""
        self.variables = []
        simple = ["[{{ . }}]", "{{ with $a := . }}{{ $a }}{{ end }}", " ", "{{ $ = 1 }}{{ . }}{{ $ }}"]
        body = self.body(1, in_range=False) if self.chance(0.2) else self.random.choice(simple)
        # Go takes seconds to give up on a template that calls itself.
        return simple[0] if "template" in body or "include" in body else body

    def tag(self, inside):
        left = self.random.choice(["{{", "{{ ", "{{ ", "{{- ", "{{-\n"])
        return left + inside + self.random.choice(["}}", " }}", " }}", " -}}", " \t-}}"])

    def expand(self, rule, depth):
        return re.sub(r"<(\w+)>", lambda found: self.operand(found[1], depth), rule)

    def operand(self, kind, depth):
        if kind == "var":
            return self.random.choice(self.variables or ["$.m"])
        if kind in ("format", "formats"):
            return json.dumps("|".join(self.directive() for _ in range(1 if kind == "format" else 3)))
        if kind == "wrong":
            return self.command(kind, depth)
        if kind in self.commands and depth > 0 and self.chance(0.3):
            return f"({self.pipeline(kind, depth - 1, setting=0.05)})"
        return self.expand(self.random.choice(self.operands[kind]), depth)

    def command(self, kind, depth):
        return self.expand(self.random.choice(self.commands[kind]), depth)

    def pipeline(self, kind=None, depth=2, setting=0.0):
        kind = kind or self.random.choice(["str", "str", "str", "int", "bool", "list", "map", "odd", "any"])
        text = (
            self.command(kind, depth)
            if kind in self.commands and self.chance(0.7)
            else self.operand(kind, depth)
        )
        return self.setting(1) + text if self.chance(setting) else text

    def setting(self, count):
        if self.variables and self.chance(0.4):
            return ", ".join(self.random.choices(self.variables, k=count)) + " = "
        names = self.random.choices(["$a", "$b", "$c", "$\u00e9_1"], k=count)
        self.variables += names
        return ", ".join(names) + self.random.choice([" := ", ":="])

    def directive(self):
        pick = self.random.choice
        flags = "".join(flag for flag in "#0+- " if self.chance(0.15))
        index = [""] * 20 + ["[1]", "[2]", "[9]", "[x]", "["]
        width = pick(["", "", "", "", "1", "7", "12", "*"])
        precision = pick(["", "", "", "", "", ".", ".0", ".2", ".9", ".20", ".*"])
        verb = pick([*"vvvvssddqqxxXffeEggGFbcoOUtTw%z\u00e9", ""])
        return f"%{flags}{pick(index)}{width}{precision}{pick(index)}{verb}"

    def body(self, depth, in_range):
        outside = list(self.variables)
        text = "".join(self.node(depth, in_range) for _ in range(self.random.randint(1, 3)))
        self.variables = self.variables if self.chance(0.03) else outside
        return text

    def node(self, depth, in_range):
        forms = ["text"] * 3 + ["print"] * 5 + ["set"] * 3 + ["comment", "template"]
        forms += ["if", "with", "range", "range"] * (depth > 0) + ["break", "continue"] * in_range
        match form := self.random.choice(forms):
            case "text":
                return self.random.choice(TEXTS)
            case "print" | "set":
                return self.tag(self.pipeline(setting=form == "set"))
            case "comment":
                return self.random.choice(["{{/* }} */}}", "{{- /* a\nb */ -}}", "{{/**/ -}}"])
            case "template" if self.chance(0.3):
                name = f'"block{self.random.randrange(50)}"'
                return self.tag(f"block {name} {self.pipeline()}") + "<{{ . }}>" + self.tag("end")
            case "template":
                return self.tag(f"template {self.operand('name', 0)} {self.pipeline() * self.chance(0.8)}")
            case "break" | "continue":
                return self.tag(form)
        return self.control(form, depth, in_range)

    def control(self, keyword, depth, in_range):
        outside = list(self.variables)
        if keyword == "range":
            ranged, count = self.pipeline("ranged"), self.random.randrange(3)
            text = self.tag(f"range {self.setting(count) if count else ''}{ranged}")
        else:
            text = self.tag(f"{keyword} {self.pipeline(setting=0.2)}")
        text += self.body(depth - 1, in_range or keyword == "range")
        while keyword != "range" and self.chance(0.3):
            text += self.tag(f"else {keyword} {self.pipeline(setting=0.2)}") + self.body(depth - 1, in_range)
        if self.chance(0.5):
            text += self.tag("else") + self.body(depth - 1, in_range)
        self.variables = outside
        return text + self.tag("end")


def ours(source):
    try:
        program = GoProgram(Files((File(INLINE_NAME, source),)), GoOptions())
        text = str(program.run({"request": RequestMap(encode_struct(DATA))}))
    except Fault as fault:
        # The engine makes a fault of any exception, but only a template's own mistakes should end there.
        cause = fault.__cause__ or fault
        return {"error": str(fault)} if isinstance(cause, Fault) else {"crash": repr(cause)}
    return {"text": go_peer.as_valid_text(to_bytes(text))}


def verdict(got, want):
    if "error" in want and "error" in got:
        return "both fail"
    if got == want:
        return "same text"
    return "intended" if "text" in got and any(map(INTENDED.search, want.values())) else "DISAGREE"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    go_peer.add_program_argument(parser)
    parser.add_argument("--count", type=int, default=20_000, help="how many programs (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="the same seed gives the same programs")
    options = parser.parse_args()
    generator = Generator(options.seed)
    sources = [generator.program() for _ in range(options.count)]
    with go_peer.started(options.program) as peer:
        answers = [peer(source, DATA) for source in sources]
    verdicts, disagreements = Counter(), []
    for source, want in zip(sources, answers, strict=True):
        got = ours(source)
        found = verdict(got, want)
        verdicts[found] += 1
        if found == "DISAGREE":
            disagreements.append(f"{source!r}\n  Go:   {want}\n  ours: {got}")
    print(*sorted(disagreements, key=len)[:10], sep="\n")
    print(
        ", ".join(f"{found}: {count} ({count / len(sources):.1%})" for found, count in verdicts.most_common())
    )
    return bool(disagreements)


if __name__ == "__main__":
    sys.exit(main())
