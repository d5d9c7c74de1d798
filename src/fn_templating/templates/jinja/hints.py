"""Gives hints for syntax errors that come from the habits of Go templates and Helm."""

import re

# Each pair is a pattern for the code in a tag, and the hint for it. The first pattern that matches wins.
_FOR_GO_STATEMENTS = (
    (r"^-?\s*/\*", "a comment is {# ... #}"),
    (
        r"^-?\s*(if|else|end|range|with|define|template|block)\b",
        "statements go in {% %}: {% if x %} ... {% endif %}, {% for x in xs %} ... {% endfor %}",
    ),
    (r"^-?\s*include\b", "write {% include 'file' %}, or call a macro"),
)
_FOR_GO_EXPRESSIONS = (
    (r":=", "assign with {% set name = value %}"),
    (
        r"(^|[\s(|-])\$",
        "variables have no $; to send {{ }} on as text, put it between {% raw %} and {% endraw %}",
    ),
    (r"(^-?|[\s(|])\.[A-Za-z]", "there is no leading dot: write xr.spec.name or resources.db.status"),
    (r"&&|\|\||(^|\s)!\w", "write and, or and not"),
    (r"\|\s*\w+\s+[\"'\d]", 'arguments go in brackets: | default("x"), | nindent(4)'),
)
_FOR_GO_CALL = (
    r"^-?\s*\w+\s+[\"'\w]",
    'arguments go in brackets, and the value comes first: x | to_yaml, dig(x, "a")',
)
# A {% %} tag rightly starts with a keyword and a space, so two of the groups would mislead there.
_FOR_PRINT_TAG = (*_FOR_GO_STATEMENTS, *_FOR_GO_EXPRESSIONS, _FOR_GO_CALL)


def for_syntax(line: str) -> str | None:
    """A hint for a line that Jinja cannot parse."""
    if re.search(r"\{%-?\s*(end|range|else\s+if)\b", line):
        return "the tags are {% if %}, {% elif %}, {% endif %}, {% for x in xs %} and {% endfor %}"
    if "{#" in line:
        return "to send {# on as text, put it between {% raw %} and {% endraw %}"
    for tag in re.findall(r"\{[{%](.*?)(?:[}%]\}|$)", line):
        code = re.sub(r'"[^"]*"', '""', tag).strip()
        is_statement = re.search(r"\{%-?\s*" + re.escape(code.lstrip("- ")[:4]), line)
        for pattern, hint in _FOR_GO_EXPRESSIONS if is_statement else _FOR_PRINT_TAG:
            if re.search(pattern, code):
                return hint
    return None
