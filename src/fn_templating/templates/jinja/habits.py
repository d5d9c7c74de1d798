"""Suggests what to write in place of a name that an author knows from Go, Helm, Ansible or Salt."""

import re
from collections.abc import Iterable

from fn_templating.errors import did_you_mean

# These have a counterpart here under another name.
_KNOWN_ELSEWHERE = {
    "b64enc": "b64encode",
    "b64dec": "b64decode",
    "toString": "string",
    "str": "string",
    "len": "length",
    "printf": "format",
    "sha256sum": "sha256",
    "uniq": "unique",
    "nil": "none",
    "null": "none",
    "load_yaml": "from_yaml",
    "yaml_load": "from_yaml",
    "load_json": "from_json",
    "json_load": "from_json",
    "to_nice_yaml": "to_yaml",
    "yaml": "to_yaml",
    "json": "to_json",
    "regex_search": "regex_find",
    "regex_findall": "regex_find_all",
    "json_query": "jsonpath",
    "checksum": "sha1",
    "to_uuid": "uuid5",
    "version": "semver_compare",
    "strftime": "date",
    "to_datetime": "to_date",
    "urlsplit": "url_parse",
    "ipsubnet": "cidr_subnet",
    "cidrsubnet": "cidr_subnet",
    "cidrhost": "cidr_host",
    "regex": "matching",
    "human_to_bytes": "quantity",
    "password_hash": "bcrypt",
    "splitext": "extension",
}
# These have no single counterpart, so each gets a whole hint.
_SPELLED_OTHERWISE = {
    **dict.fromkeys(("observed", "composite", "oxr"), "the XR is 'xr', and what it composed is 'resources'"),
    **{name: f"did you mean 'xr.{name}'?" for name in ("spec", "status", "metadata")},
    **dict.fromkeys(("contains", "has", "has_key", "hasKey"), "write a in b"),
    **dict.fromkeys(("subset", "superset", "symmetric_difference"), "use difference"),
    "falsy": "write not before the value",
    "omit": "to leave a key out when its value is absent, write | optional",
    "ternary": "write a if condition else b",
    "to_nice_json": "write to_json(indent=2)",
    "hash": "write sha256, sha1 or md5",
    "extract": "write table[key], in a loop for several",
    "subelements": "write one loop inside another",
    "ipaddr": "use the tests `is ip` and `is cidr`, or cidr_host, cidr_netmask and cidr_subnet",
    "item": "name the loop's variable: {% for item in items %}",
    "setResourceNameAnnotation": "write the annotation templating.fn.crossplane.io/name",
}
_ANSIBLE_LOOKUPS = {
    "file": 'to read a file of the source or a library, write file_text("_name")',
    "template": 'write {% include "_name" %}, in a set block if you need its text',
    **dict.fromkeys(("env", "vars"), "pass it in the input's values, or read environment"),
    "password": "use password(...)",
    "dict": "use dict2items",
}


def advice_for_lookup(plugin: object) -> str | None:
    """Give a hint if the first argument of `lookup` names a plugin of Ansible. Here it must be an apiVersion."""
    return _ANSIBLE_LOOKUPS.get(str(plugin).removeprefix("ansible.builtin."))


def name_here(name: str) -> str:
    """Guess what a name from another tool is called here: its known counterpart, or else its snake_case form."""
    return _KNOWN_ELSEWHERE.get(name) or re.sub(r"(?<=[a-z0-9])([A-Z])", r"_\1", name).lower()


def advice_for(name: str) -> str | None:
    return _SPELLED_OTHERWISE.get(name)


def hint_for(name: str, known: Iterable[str]) -> str | None:
    public = [*(word for word in known if not word.startswith("_")), "none"]
    return advice_for(name) or did_you_mean(name_here(name), public)
