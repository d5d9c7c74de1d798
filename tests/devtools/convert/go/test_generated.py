"""Small Go templates made at random: convert either refuses one or gives the same resources."""

import random

import pytest

from tests.devtools.convert.kit import DB, HEAD, convert, go_composition, outcome

TEXTS = ("$spec.region", '"lit"', "$s", '(default "d" $spec.blank)', '(dig "tags" "team" "t" $spec)')
NUMBERS = ("$spec.size", "2", "$n", "(len $spec.zones)", "(len $l)")
ABSENT = ("$spec.missing", '(getComposedResource $ "db").status.id', '(get $spec.tags "x")')
TESTS = ("$spec.enabled", "$spec.disabled", "$spec.missing", "$.observed.resources", "(gt $n 2)", "$l")


class Maker:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = lambda *choices: self.random.choice(choices)
        self.keys = 0

    def text(self):
        one = self.pick(*TEXTS)
        return self.pick(
            one,
            one,
            f"(upper {one})",
            f'(printf "%s-%d" {one} {self.pick(*NUMBERS)})',
            f"({self.pick(*ABSENT)} | default {one})",
            f'(ternary {one} "other" (not {self.pick(*TESTS)}))',
            '(include "word" $spec)',
        )

    def test(self):
        one, other = self.pick(*TESTS), self.pick(*TESTS)
        return self.pick(
            one, f"not {one}", f"and {one} {other}", f"or {one} (not {other})", f'eq {self.text()} "lit"'
        )

    def tag(self, code, plain=False):
        before, after = ("", "") if plain else (self.pick("-", "-", ""), self.pick("", "", "", "", "-"))
        return f"{{{{{before} {code} {after}}}}}"

    def statement(self):
        return self.pick(
            f"$s = {self.text()}",
            f"$s := {self.text()}",
            f"$n = add $n {self.pick(*NUMBERS)}",
            f"$n := {self.pick(*NUMBERS)}",
            f"$l = append $l {self.text()}",
            f'$_ := set $m "k" {self.text()}',
            f'$m = merge $m (dict "j" {self.text()})',
        )

    def control(self, body, join):
        opening = self.pick(
            f"if {self.test()}",
            f"if {self.test()}",
            f"with {self.text()}",
            f"range {self.pick('$spec.zones', '$spec.nothing', '$l', 'until 2', '$m')}",
            f"range $k, $v := {self.pick('$spec.tags', '$spec.ports')}",
        )
        parts = [self.tag(opening), body()]
        if opening.startswith("range") and self.random.random() < 0.2:
            parts.append(
                self.tag(f"if {self.test()}") + self.tag(self.pick("break", "continue")) + self.tag("end")
            )
        if opening.startswith("if") and self.random.random() < 0.3:
            parts += self.tag(f"else if {self.test()}"), body()
        if self.random.random() < 0.4:
            parts += self.tag("else"), body()
        return join.join([*parts, self.tag("end")])

    def words(self, depth):
        def word():
            if depth and self.random.random() < 0.4:
                return self.control(lambda: self.words(depth - 1), self.pick("", " "))
            return self.pick("w", self.tag(self.text()), self.tag(self.statement()), "-")

        return "".join(word() for _ in range(self.pick(1, 2)))

    def lines(self, depth, margin, line):
        def one():
            chance = self.random.random()
            if depth and chance < 0.4:
                return self.control(lambda: self.lines(depth - 1, margin, line), f"\n{margin}")
            return self.tag(self.statement()) if chance < 0.6 else line()

        return f"\n{margin}".join(one() for _ in range(self.pick(1, 2, 3)))

    def item(self):
        data = self.pick("$m", "$l", "$spec.tags", "$spec.users")
        return self.pick(
            f"- x{self.words(1)}",
            f'- "{self.words(1)}"',
            f"- {self.tag(self.pick(self.text(), *NUMBERS) + self.pick('', ' | quote', ' | toJson'), True)}",
            f"- a: 1\n    b: {self.tag(self.pick(*ABSENT) + ' | quote', True)}",
            f"- a:\n      {self.tag(f'toYaml {data} | nindent 6')}",
            f"- a: {self.tag(f'toJson {data}', True)}",
            "- a:\n      " + self.tag('include "pair" $spec | nindent 6'),
        )

    def template(self):
        return (
            '{{- define "word" }}w{{ .size }}{{ end }}\n'
            '{{- define "pair" }}\nsize: {{ .size }}\nregion: {{ .region | quote }}\n{{- end }}\n'
            '{{- $s := "s" }}{{ $n := 1 }}{{ $l := list }}{{ $m := dict }}\n'
            f"{HEAD}  items:\n  - first\n  {self.lines(2, '  ', self.item)}\n"
            f"  text: |\n    start\n    {self.lines(2, '    ', lambda: 't' + self.words(1))}\n"
            "  last: [{{ $s }}, {{ $n }}, {{ toJson $l }}, {{ toJson $m }}]\n"
        )


def is_compared(seed):
    template = Maker(seed).template()
    text = go_composition(template)
    conversion = convert(text)
    observed = {"db": DB} if seed % 2 else {}
    wanted = outcome(text, observed)
    if isinstance(wanted, str) or not conversion.is_complete:
        return False
    assert outcome(conversion.text, observed) == wanted, f"seed {seed}\n{template}\n{conversion.text}"
    return True


@pytest.mark.parametrize("first", range(0, 120, 40))
def test_a_generated_template_is_refused_or_gives_the_same_resources(first):
    assert sum(map(is_compared, range(first, first + 40))) >= 15


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (
            "  - a:\n      {{ toYaml .x | nindent 6 -}}\n  - a:\n      {{ toYaml .x | nindent 6 }}",
            "not under the key",
        ),
        (
            "  {{ range .x -}}\n  - a:\n      {{- toYaml . | nindent 6 -}}\n  - b\n  {{- end }}",
            "passes together",
        ),
        (
            "  {{ range .x }}{{ if . -}}\n  - a:\n      {{ toYaml . | nindent 6 }}{{ end }}{{ end }}",
            "passes together",
        ),
    ],
)
def test_lines_that_trim_markers_move_get_a_note(lines, words):
    remarks = convert(go_composition(f"items:\n{lines}\nlast: 1\n")).remarks
    assert any(words in remark.message for remark in remarks)
