"""What the property tests share."""

from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from google.protobuf import json_format
from hypothesis import settings
from hypothesis import strategies as st


def quick(examples):
    return settings(derandomize=True, max_examples=examples, deadline=None, database=None)


def joined(pieces, most=12):
    return st.lists(pieces, max_size=most).map("".join)


def wire_of(sent):
    return json_format.ParseDict(sent, fnv1.RunFunctionRequest()).SerializeToString(deterministic=True)


SYNTAX = [
    *"\n\r\t \"'\\#:-[]{},&*!|>%@`?\0\1\2\3\4\x85\u2028\ufeff\ue000",
    "\n---\n",
    "\n...\n",
    "\n  admin: true",
    ": ",
    "<<",
    "{{ 1 }}",
    "no",
    "1",
]
STRINGS = joined(st.sampled_from(SYNTAX) | st.characters(codec="utf-8"))
