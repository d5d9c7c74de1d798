"""Every way to encode some data must read as the protobuf library reads it."""

import random
import struct

import pytest
from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from google.protobuf import json_format, struct_pb2
from google.protobuf.message import DecodeError

from fn_templating.data.values.data import plain
from fn_templating.data.wire import search
from fn_templating.data.wire.decode import RequestMap, decode_value
from fn_templating.data.wire.field_sets import cut_down
from fn_templating.data.wire.request import parse_request
from tests.harness import typed

SEEDS = range(200)
# The long ones lie around the sizes at which a length takes another byte.
TEXTS = ("", "a", "Secret", "é", *("x" * size for size in (125, 126, 127, 128, 16381, 16384)))


class Encoder:
    """Takes, at random, the liberties that protobuf allows."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.rate = self.random.choice((0, 0.1, 0.4))

    def dares(self):
        return self.random.random() < self.rate

    def varint(self, number):
        groups = [number >> shift & 0x7F for shift in range(0, max(number.bit_length(), 1), 7)]
        groups += [0] * self.random.randint(1, 2) * self.dares()
        return bytes([*(group | 0x80 for group in groups[:-1]), groups[-1]])

    def field(self, number, content):
        return self.varint(number << 3 | 2) + self.varint(len(content)) + content

    def unknown(self):
        group = self.varint(9 << 3 | 3) + self.field(3, b"no") + self.varint(9 << 3 | 4)
        wrong_type = self.varint(3 << 3) + self.varint(1)
        forms = (self.field(20, b"no"), self.varint(15 << 3 | 5) + bytes(4), group, wrong_type)
        return self.random.choice(forms) if self.dares() else b""

    def pieces(self, number, parts):
        cut = self.random.randint(0, len(parts))
        groups = (parts[:cut], parts[cut:]) if self.dares() else (parts,)
        return b"".join(self.field(number, b"".join(group)) + self.unknown() for group in groups)

    def entry(self, number, key, value):
        parts = [self.field(1, key.encode()), self.field(2, value)]
        return self.field(number, b"".join(reversed(parts) if self.dares() else parts))

    def entries(self, data):
        overridden = [(key, "old") for key in data if self.dares()]
        return [self.entry(1, key, self.value(value)) for key, value in (*overridden, *data.items())]

    def value(self, data):
        others = [old for old in (None, 1.5, True, "old", {"old": 1}, [1]) if type(old) is not type(data)]
        overridden = self.kind(self.random.choice(others)) if self.dares() else b""
        return self.unknown() + overridden + self.kind(data) + self.unknown()

    def kind(self, data):
        match data:
            case None:
                return self.varint(1 << 3) + self.varint(0)
            case bool():
                return self.varint(4 << 3) + self.varint(data << 7 * self.dares())
            case str():
                return self.field(3, b"old") * self.dares() + self.field(3, data.encode())
            case dict():
                return self.pieces(5, self.entries(data))
            case list():
                return self.pieces(6, [self.field(1, self.value(item)) for item in data])
        return self.varint(2 << 3 | 1) + struct.pack("<d", data)

    def data(self, depth=3):
        count, kind = self.random.randint(0, 3), self.random.randrange(4 if depth else 2)
        if kind < 2:
            return self.random.choice(TEXTS if kind else (None, True, False, 0, 7, -1.5))
        members = [self.data(depth - 1) for _ in range(count)]
        return members if kind == 2 else dict(zip("abc", members, strict=False))


@pytest.mark.parametrize("first", range(4))
def test_a_value_reads_as_the_library_reads_it(first):
    for seed in SEEDS:
        encoder = Encoder(seed * 4 + first)
        data = encoder.data()
        wire = encoder.value(data)
        expected = json_format.MessageToDict(struct_pb2.Value.FromString(wire))
        assert typed(plain(decode_value(wire))) == typed(expected) == typed(data), seed


def test_searches_and_field_sets_see_through_any_encoding():
    conditions = [{"type": "Synced", "status": "False"}, 1, {"type": "Ready", "status": "True"}]
    data = {"apiVersion": "v1", "kind": "Secret", "refs": [1, 2], "status": {"conditions": conditions}}
    field_set = {"f:status": {"f:conditions": {'k:{"type":"Ready"}': {"f:status": {}}}}}
    for seed in SEEDS:
        thing = RequestMap(b"".join(Encoder(seed).entries(data)))
        assert search.type_of(thing) == ("v1", "Secret")
        assert search.item_count(thing, "refs") == 2
        assert search.may_mention(thing, "Synced")
        assert search.may_have_string(thing, "Secret")
        assert search.may_have_string(thing, "False", under="status")
        assert [search.condition_status(thing, t) for t in ("Ready", "Synced", "X")] == [
            "True",
            "False",
            None,
        ]
        assert cut_down(thing, field_set, lambda _: False) == {"status": {"conditions": [{"status": "True"}]}}


def test_the_structs_of_a_request_may_come_in_pieces():
    for seed in SEEDS:
        encoder = Encoder(seed)

        def struct_in(number, encoder=encoder):
            return encoder.pieces(number, encoder.entries({key: encoder.data(1) for key in "xyz"}))

        state = [encoder.pieces(1, [struct_in(1), struct_in(1)]), encoder.entry(2, "r", struct_in(1))]
        required = encoder.entry(8, "q", encoder.field(1, struct_in(1)))
        wire = encoder.pieces(2, state) + struct_in(4) + encoder.pieces(3, state) + struct_in(5) + required
        ours = fnv1.RunFunctionRequest.FromString(parse_request(wire).SerializeToString())
        expected = fnv1.RunFunctionRequest.FromString(wire)
        assert json_format.MessageToDict(ours) == json_format.MessageToDict(expected), seed


@pytest.mark.parametrize("wire", [b"\x1a", b"\x1a\x05abc", b"\x11\x00", b"\x2a\x80", b"\x20"])
def test_a_value_that_is_cut_short_is_refused(wire):
    with pytest.raises(DecodeError):
        decode_value(wire)
