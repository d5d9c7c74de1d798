"""Lists the Go functions whose Jinja spelling is one pattern. In a pattern, {0} is Go's first argument."""

import string
from typing import NamedTuple

from fn_templating.devtools.convert.jinja.expression import Kind
from fn_templating.devtools.convert.jinja.precedence import Binds


class Spelling(NamedTuple):
    """How one Go function is written in Jinja."""

    pattern: str
    kind: Kind = Kind.STR
    binds: Binds = Binds.FILTER
    # Where the two can differ, depending on the data.
    caveat: str = ""
    # What Go makes of each argument first: i for a whole number, f for a number, l for a list, m for a map.
    casts: str = ""


_BYTES = "Go counted bytes here and Jinja counts characters, which differs for text that is not ASCII"
_CHANGES = "this value changes on every reconcile; password() and unique_name() give lasting ones"
_DECIMALS = "Go did this arithmetic in decimals; the last digits of a fraction can differ"
_TIME = "times are RFC 3339 text in UTC here"


def _random(alphabet: str = "") -> Spelling:
    pattern = f'random_string({{0}}, "{alphabet}")' if alphabet else "random_string({0})"
    return Spelling(pattern, binds=Binds.ATOM, caveat=_CHANGES)


def _filters(kind: Kind, **names: str) -> dict[str, Spelling]:
    """Return spellings for filters that all give one kind of value."""
    return {name: Spelling(pattern, kind) for name, pattern in names.items()}


SPELLINGS: dict[str, Spelling] = {
    **_filters(
        Kind.STR,
        upper="{0} | upper",
        lower="{0} | lower",
        trim="{0} | trim",
        trimAll="{1} | trim({0})",
        trimPrefix="{1} | trim_prefix({0})",
        trimSuffix="{1} | trim_suffix({0})",
        replace="{2} | replace({0}, {1})",
        nospace='{0} | regex_replace("\\\\s", "")',
        initials='{0} | split | map("first") | join',
        snakecase="{0} | snake_case",
        kebabcase="{0} | kebab_case",
        camelcase="{0} | pascal_case",
        title="{0} | upper_initials",
        b32enc="{0} | b32encode",
        b32dec="{0} | b32decode",
        sha1sum="{0} | sha1",
        sha256sum="{0} | sha256",
        sha512sum="{0} | sha512",
        adler32sum="{0} | adler32",
        decryptAES="{1} | decrypt_aes({0})",
        regexFind='{1} | regex_find({0}) | default("")',
        regexReplaceAll="{1} | regex_replace({0}, {2})",
        regexReplaceAllLiteral="{1} | regex_replace({0}, {2}, literal=true)",
        regexQuoteMeta="{0} | regex_escape",
        base="{0} | basename",
        dir="{0} | dirname",
        ext="{0} | extension",
        clean="{0} | clean_path",
        urlJoin="{0} | url_join",
        urlquery='{0} | urlencode | replace("%20", "+")',
    ),
    **_filters(
        Kind.BOOL,
        hasPrefix="{1} | has_prefix({0})",
        hasSuffix="{1} | has_suffix({0})",
        isAbs='{0} | has_prefix("/")',
        regexMatch="{1} | regex_match({0})",
        semverCompare="{1} | semver_compare({0})",
    ),
    **_filters(
        Kind.LIST,
        splitList="{1} | split({0})",
        regexFindAll="{1} | regex_find_all({0}, {2})",
        uniq="{0} | unique",
        compact="{0} | select | list",
        reverse="{0} | reverse | list",
        chunk="{1} | batch({0})",
    ),
    "hello": Spelling('"Hello!"', binds=Binds.ATOM),
    "swapcase": Spelling("{0}.swapcase()", binds=Binds.ATOM),
    "trunc": Spelling("{1} | trunc({0})", caveat=_BYTES),
    "abbrev": Spelling("{1} | truncate({0}, true)", caveat=_BYTES),
    "wrap": Spelling("{1} | wordwrap({0}, false)", caveat=_BYTES),
    "wrapWith": Spelling("{2} | wordwrap({0}, true, {1})", caveat=_BYTES),
    "repeat": Spelling("{1} * {0}", binds=Binds.PRODUCT),
    "plural": Spelling("{0} if {2} == 1 else {1}", binds=Binds.CONDITIONAL),
    "contains": Spelling("{0} in {1}", Kind.BOOL, Binds.COMPARISON),
    "deepEqual": Spelling("{0} == {1}", Kind.BOOL, Binds.COMPARISON),
    "join": Spelling("{1} | join({0})", casts=" l"),
    "toStrings": Spelling('{0} | map("string") | list', Kind.LIST, casts="l"),
    "rest": Spelling("{0}[1:]", Kind.LIST, Binds.ATOM),
    "initial": Spelling("{0}[:-1]", Kind.LIST, Binds.ATOM),
    "append": Spelling("{0} + [{1}]", Kind.LIST, Binds.SUM),
    "prepend": Spelling("[{1}] + {0}", Kind.LIST, Binds.SUM),
    "values": Spelling('{0} | dictsort(true) | map("last") | list', Kind.LIST, casts="m"),
    "until": Spelling("range({0})", Kind.LIST, Binds.ATOM),
    "untilStep": Spelling("range({0}, {1}, {2})", Kind.LIST, Binds.ATOM),
    "atoi": Spelling("{0} | int(0)", Kind.INT),
    "toDecimal": Spelling("{0} | string | int(0, 8)", Kind.INT),
    "add1": Spelling("{0} + 1", Kind.INT, Binds.SUM, casts="i"),
    "sub": Spelling("{0} - {1}", Kind.INT, Binds.SUM, casts="ii"),
    "div": Spelling("({0} / {1}) | int", Kind.INT, casts="ii"),
    "mod": Spelling(
        "{0} % {1}", Kind.INT, Binds.PRODUCT, "the remainder differs if a number is negative", "ii"
    ),
    "add1f": Spelling("{0} + 1", Kind.FLOAT, Binds.SUM, _DECIMALS, "f"),
    "floor": Spelling("{0} | floor", Kind.FLOAT, casts="f"),
    "ceil": Spelling("{0} | ceil", Kind.FLOAT, casts="f"),
    "round": Spelling("{0} | round({1})", Kind.FLOAT, casts="f"),
    "fromJson": Spelling(
        "{0} | from_json", Kind.ANY, caveat="text that is not JSON is an error; Go gave nil"
    ),
    "urlParse": Spelling('{0} | url_parse | omit("port")', Kind.DICT),
    "current": Spelling("{0} | current", Kind.ANY),
    "deepCopy": Spelling("{0} | deep_copy", Kind.ANY),
    "fail": Spelling("fail({0})", binds=Binds.ATOM),
    "randAlphaNum": _random(),
    "randAlpha": _random(string.ascii_letters),
    "randNumeric": _random(string.digits),
    "randAscii": _random("".join(map(chr, range(32, 127))).replace("\\", "\\\\").replace('"', '\\"')),
    "randBytes": Spelling("random_bytes({0})", binds=Binds.ATOM, caveat=_CHANGES),
    "randInt": Spelling("random_int({0}, {1})", Kind.INT, Binds.ATOM, _CHANGES),
    "shuffle": Spelling("{0} | list | shuffle | join", caveat=_CHANGES),
    "uuidv4": Spelling("uuid4()", binds=Binds.ATOM, caveat=_CHANGES),
    "bcrypt": Spelling("{0} | bcrypt", caveat=_CHANGES),
    "htpasswd": Spelling("htpasswd({0}, {1})", binds=Binds.ATOM, caveat=_CHANGES),
    "encryptAES": Spelling("{1} | encrypt_aes({0})", caveat=_CHANGES),
    "now": Spelling("now()", Kind.TIME, Binds.ATOM, _CHANGES),
    "date": Spelling("{1} | date({0})", caveat=_TIME),
    "dateInZone": Spelling("{1} | date({0}, {2})", caveat=_TIME),
    "htmlDate": Spelling('{0} | date("2006-01-02")', caveat=_TIME),
    "htmlDateInZone": Spelling('{0} | date("2006-01-02", {1})', caveat=_TIME),
    "toDate": Spelling("{1} | to_date({0})", Kind.TIME, caveat=_TIME),
    "dateModify": Spelling("{1} | date_add({0})", Kind.TIME, caveat=_TIME),
    "unixEpoch": Spelling("{0} | unix_time | string"),
    "duration": Spelling("{0} | int | duration"),
}

# Any number of arguments, with this between them.
CHAINS: dict[str, Spelling] = {
    "add": Spelling(" + ", Kind.INT, Binds.SUM, casts="i"),
    "mul": Spelling(" * ", Kind.INT, Binds.PRODUCT, casts="i"),
    "addf": Spelling(" + ", Kind.FLOAT, Binds.SUM, _DECIMALS, "f"),
    "subf": Spelling(" - ", Kind.FLOAT, Binds.SUM, _DECIMALS, "f"),
    "mulf": Spelling(" * ", Kind.FLOAT, Binds.PRODUCT, _DECIMALS, "f"),
    "divf": Spelling(" / ", Kind.FLOAT, Binds.PRODUCT, _DECIMALS, "f"),
    "concat": Spelling(" + ", Kind.LIST, Binds.SUM),
}

# Any number of arguments, as a list for this pattern.
OVER_LISTS: dict[str, Spelling] = {
    "max": Spelling("{0} | max", Kind.INT, casts="i"),
    "min": Spelling("{0} | min", Kind.INT, casts="i"),
    "maxf": Spelling("{0} | max", Kind.FLOAT, casts="f"),
    "minf": Spelling("{0} | min", Kind.FLOAT, casts="f"),
    "randomChoice": Spelling("{0} | random", caveat=_CHANGES),
}

_ALIASES = {
    "trimall": "trimAll",
    "push": "append",
    "tuple": "list",
    "biggest": "max",
    "int64": "int",
    "date_in_zone": "dateInZone",
    "date_modify": "dateModify",
    "must_date_modify": "dateModify",
    "toRawJson": "toJson",
}


def usual_name(name: str) -> str:
    """Return the name under which a function is listed.

    A must function needs no entry of its own, as Jinja's helpers all fail on bad input. The os functions are the
    plain ones on Linux.
    """
    for prefix in ("must", "os"):
        if name.startswith(prefix) and name[len(prefix)].isupper():
            name = name[len(prefix)].lower() + name[len(prefix) + 1 :]
    return _ALIASES.get(name, name)
