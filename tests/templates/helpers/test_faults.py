"""Bad input gets a fault that names the cause, and never the value."""

import pytest

from fn_templating.errors import Fault
from fn_templating.templates.helpers import HELPERS

SECRET = "hunter2"


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("int", [SECRET], "cannot be read as a whole number"),
        ("int", [None], "null cannot be read"),
        ("int", ["1e999"], "cannot be read"),
        ("float", ["inf"], "cannot be read as a number"),
        ("bool", [SECRET], "cannot be read as true or false"),
        ("upper", [[SECRET]], "a list cannot be part of a string"),
        ("trunc", [SECRET, "3"], "expected a number, not a string"),
        ("trunc", [SECRET, 1.5], "expected a whole number"),
        ("join", [SECRET], "expected a list, not a string"),
        ("merge", [{}, [SECRET]], "expected a map, not a list"),
        ("sort", [[SECRET, 1]], "can be put in order"),
        ("sum", [[SECRET]], "expected a number"),
        ("split", [SECRET, ""], "the separator is empty"),
        ("format", ["%s %s", SECRET], "a placeholder with no value"),
        ("format", ["%s", SECRET, 1], "more values"),
        ("format", ["%r", SECRET], "unknown placeholder"),
        ("format", ["%d", SECRET], "expected a number"),
        ("range", [1, 2, 0], "a step that is not 0"),
        ("batch", [[1], 0], "at least 1"),
        ("round", [1.5, 0, SECRET], "the method must be"),
        ("from_entries", [[SECRET]], "each entry must be"),
        ("b64decode", [SECRET], "not base64"),
        ("b64decode", ["/w=="], "bytes that are not text"),
        ("from_json", [SECRET], "invalid JSON at line 1, column 1"),
        ("from_json", ["NaN"], "out of range"),
        ("from_json", ['"\\ud800"'], "half of a surrogate pair"),
        ("regex_match", ["a", f"({SECRET}"], "invalid regular expression: missing )"),
        ("regex_match", ["a", "(?!a)"], "no lookaround"),
        ("regex_replace", [SECRET, "(h)", "\\1"], "write ${1}"),
        ("regex_replace", [SECRET, "(h)", "$1x"], "a group that the pattern lacks"),
        ("regex_find", [SECRET, "h", 1], "no such group"),
        ("semver", [SECRET], "invalid semantic version"),
        ("semver_compare", ["1", SECRET], "improper constraint"),
        ("duration", ["1d"], "write days as hours"),
        ("date", [SECRET], "not a time"),
        ("date", [0, "%Y-%m-%d"], "no % codes"),
        ("date", [0, "2006", SECRET], "unknown time zone"),
        ("to_date", ["2023-02-29"], "does not exist"),
        ("quantity", ["1GB"], "invalid quantity"),
        ("quantity", ["1", SECRET], "the unit must be one of"),
        ("cidr_subnet", ["10.0.0.0", 8, 0], "invalid network prefix"),
        ("cidr_subnet", ["10.0.0.0/28", 8, 0], "extended by 0 to 4 bits"),
        ("cidr_subnet", ["10.0.0.0/16", 2, 4], "from 0 to 3"),
        ("cidr_subnets", ["10.0.0.0/16", 2, 1, 2], "no room for subnet 3"),
        ("cidr_host", ["10.0.0.0/30", 4], "up to 3"),
        ("url_parse", [f"http://a:{SECRET}"], "the port is not a number"),
        ("uuid5", ["a", SECRET], "not a UUID"),
        ("bcrypt", [SECRET * 11], "at most 72 bytes"),
        ("htpasswd", ["a\nb", SECRET], "a colon or a line break"),
        ("decrypt_aes", ["30tEfhuJSVRhpG97XCuWgz2okj7L8vQ1s6V9zVUPeDQ=", SECRET], "does not decrypt"),
        ("gen_ca", ["ca", 1, SECRET], "not an unencrypted private key"),
        ("gen_cert", ["a", [], [SECRET]], "an IP address is invalid"),
        ("random", [[]], "nothing to choose from"),
    ],
)
def test_names_the_cause(name, arguments, cause):
    with pytest.raises(Fault) as raised:
        HELPERS[name](*arguments)
    assert cause in str(raised.value)
    assert SECRET not in str(raised.value)
