"""sprig's regular expressions."""

from fn_templating.templates.go.functions.table import forgiving, table, with_must
from fn_templating.templates.go.types import NilStringList, StringList
from fn_templating.templates.helpers import regexes


def must_regex_match(pattern: str, text: str) -> bool:
    return regexes.regex_match(text, pattern)


def regex_match(pattern: str, text: str) -> bool:
    return forgiving(False, regexes.regex_match, text, pattern)


def regex_find(pattern: str, text: str) -> str:
    return "".join(regexes.regex_find_all(text, pattern, 1))


def regex_find_all(pattern: str, text: str, count: int) -> StringList:
    return StringList(regexes.regex_find_all(text, pattern, count)) or NilStringList()


def regex_replace_all(pattern: str, text: str, replacement: str) -> str:
    return regexes.replace_all(text, pattern, replacement, literal=False)


def regex_replace_all_literal(pattern: str, text: str, replacement: str) -> str:
    return regexes.replace_all(text, pattern, replacement, literal=True)


def regex_split(pattern: str, text: str, count: int) -> StringList:
    parts = regexes.regex_split(text, pattern, count - 1)
    return StringList(parts) if count else NilStringList()


FUNCTIONS = table(regex_match, must_regex_match, regexQuoteMeta=regexes.regex_escape) | with_must(
    table(regex_find, regex_find_all, regex_replace_all, regex_replace_all_literal, regex_split)
)
