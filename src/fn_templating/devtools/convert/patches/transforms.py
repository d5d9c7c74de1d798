"""Writes a patch's transforms as filters."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from fn_templating.devtools.convert.jinja.containers import data_of, member
from fn_templating.devtools.convert.jinja.expression import Expr, Kind, either, spell
from fn_templating.devtools.convert.jinja.findings import Unconvertible
from fn_templating.devtools.convert.jinja.literals import literal
from fn_templating.devtools.convert.jinja.logic import Check, choice, tested
from fn_templating.devtools.convert.jinja.precedence import Binds
from fn_templating.devtools.convert.jinja.strings import concat, text_of
from fn_templating.devtools.convert.patches import model
from fn_templating.devtools.convert.patches.model import given
from fn_templating.devtools.convert.patches.tree import Value

_VERB = re.compile(r"%([-+# 0]*\d*(?:\.\d+)?)(?:\[(\d+)\])?(.?)", re.DOTALL)
_MAY_SKIP_A_GROUP = re.compile(r"\)[?*{]|\|")
_TEXT_FILTERS = {"ToUpper": "upper", "ToLower": "lower", "ToBase64": "b64encode", "FromBase64": "b64decode"}
_HASHES = {"ToSha1": "sha1", "ToSha256": "sha256", "ToSha512": "sha512", "ToAdler32": "adler32"}
# By toType and format.
_CONVERSIONS = {
    ("int", "none"): ("int", Kind.INT),
    ("int64", "none"): ("int", Kind.INT),
    ("bool", "none"): ("bool", Kind.BOOL),
    ("float64", "none"): ("float", Kind.FLOAT),
    ("float64", "quantity"): ("quantity", Kind.FLOAT),
    ("object", "json"): ("from_json", Kind.DICT),
    ("array", "json"): ("from_json", Kind.LIST),
}


@dataclass
class Transformer:
    """Applies the transforms of one patch."""

    note: Callable[[str], None]
    # Gives a name for a map's table, which the template sets at its top.
    name_table: Callable[[Expr], Expr]
    # What the patch reads, for messages.
    source: str
    is_legacy: bool
    # Crossplane read whole numbers as integers. The function reads them as floats, until a transform converts them.
    has_integers: bool

    def apply(self, value: Value, transform: model.Transform) -> Value:
        if transform.type == "map" or (transform.match and transform.match.fallback_to == "Value"):
            # Both read their results as JSON, which gives floats in either mode.
            self.has_integers = False
        match transform.type:
            case "map":
                entry = member(self.name_table(data_of(given(transform.map, "map"))), value.expr)
                kind = either(*map(data_of, given(transform.map, "map").values()))["kind"]
                return self._or_fail(value, entry.with_facts(kind=kind), "has no entry in its map")
            case "match":
                return value.then(_matched(value.expr, given(transform.match, "match")), guards_itself=False)
            case "math":
                return _computed(value, given(transform.math, "math"))
            case "string":
                return self._string(value, given(transform.string, "string"))
            case "convert":
                return value.then(self._converted(value.expr, given(transform.convert, "convert")))

    def _or_fail(self, value: Value, result: Expr, problem: str) -> Value:
        """The function fails where this result is absent. Leaving the field out would change a live resource."""
        checked = spell("{0} | mandatory({1})", result, literal(f"{self.source} {problem}"), kind=result.kind)
        return value.then(checked, guards_itself=False)

    def _converted(self, value: Expr, convert: model.Convert) -> Expr:
        if convert.to_type == "string":
            return text_of(value)
        if (convert.to_type, convert.format) not in _CONVERSIONS:
            raise Unconvertible(f"nothing converts to {convert.to_type} with the format {convert.format}")
        name, kind = _CONVERSIONS[convert.to_type, convert.format]
        self.has_integers = kind is Kind.INT
        if kind is Kind.BOOL and value.kind in (Kind.INT, Kind.FLOAT):
            return tested(Check.EQUAL, value, literal(1))
        return value if value.kind is kind else spell(f"{{0}} | {name}", value, kind=kind)

    def _string(self, value: Value, string: model.String) -> Value:
        def filtered(pattern: str, *arguments: str | int) -> Expr:
            return spell(
                f"{{0}} | {pattern}", self._text(value.expr), *map(literal, arguments), kind=Kind.STR
            )

        match string.type:
            case "Format":
                return self.formatted(given(string.fmt, "string.fmt"), [value])
            case "Convert":
                return self._string_converted(value, given(string.convert, "string.convert"))
            case "TrimPrefix":
                return value.then(filtered("trim_prefix({1})", given(string.trim, "string.trim")))
            case "TrimSuffix":
                return value.then(filtered("trim_suffix({1})", given(string.trim, "string.trim")))
            case "Replace":
                words = given(string.replace, "string.replace")
                return value.then(filtered("replace({1}, {2})", words.search, words.replace))
            case "Regexp":
                regexp = given(string.regexp, "string.regexp")
                call = "regex_find({1}, {2})" if regexp.group else "regex_find({1})"
                found = filtered(call, regexp.match, regexp.group)
                if regexp.group and _MAY_SKIP_A_GROUP.search(regexp.match):
                    # Go gives an empty string for a group that takes no part in the match.
                    whole = filtered("regex_find({1})", regexp.match)
                    found = spell("{0} | default({1}[:0])", found, replace(whole, binds=Binds.CONDITIONAL))
                return self._or_fail(value, found, "does not match")
            case "Join":
                return self._joined(value, given(string.join, "string.join").separator)

    def _joined(self, value: Value, separator: str) -> Value:
        joined = spell("{0} | join({1})", value.expr, literal(separator), kind=Kind.STR)
        if len(separator) < 2 or self.is_legacy:
            return value.then(joined)
        self.note(
            "the function ends a joined list with all but the separator's last character, and so does this"
        )
        return value.then(
            choice(concat(joined, literal(separator[:-1])), value.expr, literal("")), guards_itself=False
        )

    def _string_converted(self, value: Value, name: str) -> Value:
        if name in _TEXT_FILTERS:
            return value.then(spell(f"{{0}} | {_TEXT_FILTERS[name]}", self._text(value.expr), kind=Kind.STR))
        if name == "ToJson":
            return value.then(_as_go_json(value.expr))
        if name not in _HASHES:
            raise Unconvertible(f"there is no string conversion {name}")
        return value.then(spell(f"{{0}} | {_HASHES[name]}", text_or_json(value.expr), kind=Kind.STR))

    def formatted(self, pattern: str, values: Sequence[Value]) -> Value:
        """Fill a format as Go's Sprintf does."""
        parts: list[Expr] = []
        position, end, is_indexed, used = 0, 0, False, set()
        for verb in _VERB.finditer(pattern):
            flags, index, letter = verb.groups()
            parts.append(literal(pattern[end : verb.start()]))
            end = verb.end()
            if letter == "%":
                parts.append(literal("%"))
                continue
            position, is_indexed = int(index) if index else position + 1, is_indexed or bool(index)
            if not 1 <= position <= len(values):
                raise Unconvertible("this format has more verbs than values, so Go prints an error into it")
            used.add(position)
            parts.append(self._verb(flags, letter, values[position - 1].expr))
        if position < len(values) and not is_indexed:
            raise Unconvertible(
                "this format has fewer verbs than values, so Go prints %!(EXTRA ...) after it"
            )
        guards = {guard.code: guard for value in values for guard in value.guards}
        guards_itself = len(used) == len(values) and all(value.guards_itself for value in values)
        return Value(concat(*parts, literal(pattern[end:])), tuple(guards.values()), guards_itself)

    def _note_numbers(self, value: Expr) -> None:
        if value.kind is Kind.FLOAT or (value.kind in (Kind.ANY, Kind.INT) and not self.has_integers):
            self.note("a number of a million or more now prints as digits, where Go printed 1e+06")

    def _text(self, value: Expr) -> Expr:
        if value.kind is not Kind.ANY:
            self._note_numbers(value)
        return text_of(value)

    def _verb(self, flags: str, letter: str, value: Expr) -> Expr:
        numbers = (Kind.INT, Kind.FLOAT)
        fitting = {
            "s": (Kind.ANY, Kind.STR),
            "q": (Kind.ANY, Kind.STR),
            "v": (Kind.ANY, Kind.STR, Kind.BOOL, *numbers),
            "t": (Kind.ANY, Kind.BOOL),
            "d": (Kind.ANY, Kind.INT) if self.has_integers else (),
            "f": (Kind.FLOAT,) if self.has_integers else (Kind.ANY, *numbers),
        }
        if letter not in fitting or (flags and letter not in "sdf") or _pads_text_with_zeros(flags, letter):
            raise Unconvertible(f"the verb %{flags}{letter} has no faithful Jinja spelling")
        if value.kind not in fitting[letter]:
            raise Unconvertible(
                f"%{letter} does not fit the type of {self.source}, so Go prints its own notation here",
                hint="use %v for a number or a boolean, or convert the value first",
            )
        if letter == "v":
            self._note_numbers(value)
        if flags or letter == "f":
            return spell("{0} | format({1})", literal(f"%{flags}{letter}"), value, kind=Kind.STR)
        return spell("{0} | to_json", value, kind=Kind.STR) if letter == "q" else value


def _pads_text_with_zeros(flags: str, letter: str) -> bool:
    return letter == "s" and flags.lstrip("+# ").startswith("0")


def _as_go_json(value: Expr) -> Expr:
    """Go escapes three characters that JSON allows. A name or a checksum may depend on those bytes."""
    text = spell("{0} | to_json", value, kind=Kind.STR)
    for character in "<>&":
        escape = literal(f"\\u{ord(character):04x}")
        text = spell("{0} | replace({1}, {2})", text, literal(character), escape, kind=Kind.STR)
    return text


def text_or_json(value: Expr) -> Expr:
    """Return a string as it is, and anything else as JSON."""
    if value.kind in (Kind.LIST, Kind.DICT):
        return _as_go_json(value)
    if value.kind is not Kind.ANY:
        return text_of(value)
    return choice(value, tested(Check.STRING, value), _as_go_json(value))


def _matched(value: Expr, match: model.Match) -> Expr:
    result = value if match.fallback_to == "Input" else data_of(match.fallback_value)
    for pattern in reversed(match.patterns):
        if pattern.type == "literal":
            test = tested(Check.EQUAL, value, literal(given(pattern.literal, "literal")))
        else:
            test = spell("{0} | regex_match({1})", value, literal(given(pattern.regexp, "regexp")))
        result = choice(data_of(pattern.result), test, result)
    return result


def _computed(value: Value, math: model.Math) -> Value:
    number = value.expr
    if math.type == "Multiply":
        factor = literal(given(math.multiply, "math.multiply"))
        return value.then(spell("{0} * {1}", number, factor, binds=Binds.PRODUCT, kind=number.kind))
    is_least = math.type == "ClampMin"
    bound = literal(given(math.clamp_min if is_least else math.clamp_max, "the bound"))
    # The function drops a fraction before it compares.
    whole = number if number.kind is Kind.INT else spell("{0} | int", number)
    test = tested(Check.LESS if is_least else Check.GREATER, whole, bound)
    return value.then(choice(bound, test, number), guards_itself=False)
