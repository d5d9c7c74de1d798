"""The SDK's messages with every Struct left as bytes.

Most of a request is managedFields and status that no template reads, and desired state that is only
passed on. As bytes it costs a copy, and protobuf's limit of about 32 nested objects never applies.
"""

from typing import Any

from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from google.protobuf import descriptor_pb2, descriptor_pool, duration_pb2, message_factory, struct_pb2

_Field = descriptor_pb2.FieldDescriptorProto
_STRUCT, _VALUE = ".google.protobuf.Struct", ".google.protobuf.Value"


def _as_bytes(message: descriptor_pb2.DescriptorProto, type_name: str, *, in_pieces: bool) -> None:
    """Turn each field of type `type_name` into bytes, or with `in_pieces` into repeated bytes."""
    for field in message.field:
        if field.type_name == type_name:
            field.type = field.TYPE_BYTES
            field.ClearField("type_name")
            if in_pieces:
                field.label = field.LABEL_REPEATED
                if field.proto3_optional:
                    _make_plain(field, message)
    for nested in message.nested_type:
        _as_bytes(nested, type_name, in_pieces=in_pieces)


def _make_plain(field: descriptor_pb2.FieldDescriptorProto, message: descriptor_pb2.DescriptorProto) -> None:
    """Make an `optional` field ordinary. Protobuf gives it a oneof of its own, which a repeated field may not have."""
    del message.oneof_decl[field.oneof_index]
    for other in message.field:
        if other.oneof_index > field.oneof_index:
            other.oneof_index -= 1
    field.ClearField("oneof_index")
    field.ClearField("proto3_optional")


def _file(module: Any, opaque_type: str = "(none)", *, in_pieces: bool = False) -> Any:
    """Copy the descriptor of a generated module, with its fields of `opaque_type` turned into bytes."""
    file = descriptor_pb2.FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb)
    for message in file.message_type:
        _as_bytes(message, opaque_type, in_pieces=in_pieces)
    return file


def _value_with(name: str, struct_type: str, list_type: str) -> descriptor_pb2.DescriptorProto:
    """A copy of Value that reads its map and its list as other messages."""
    value = descriptor_pb2.DescriptorProto()
    struct_pb2.Value.DESCRIPTOR.CopyToProto(value)
    value.name = name
    for field in value.field:
        if field.type == field.TYPE_MESSAGE:
            field.type_name = struct_type if field.type_name == _STRUCT else list_type
    return value


def _struct_of(name: str, value_type: str) -> descriptor_pb2.DescriptorProto:
    """A copy of Struct that reads its values as another message."""
    struct = descriptor_pb2.DescriptorProto()
    struct_pb2.Struct.DESCRIPTOR.CopyToProto(struct)
    (fields,), (entry,) = struct.field, struct.nested_type
    struct.name, fields.type_name, entry.field[1].type_name = name, entry.name, value_type
    return struct


def _classes_of(*files: descriptor_pb2.FileDescriptorProto) -> dict[str, Any]:
    pool = descriptor_pool.DescriptorPool()
    for file in files:
        pool.Add(file)
    return message_factory.GetMessageClassesForFiles([file.name for file in files], pool)


_views = descriptor_pb2.FileDescriptorProto(
    name="views.proto",
    syntax="proto3",
    dependency=[struct_pb2.DESCRIPTOR.name],
    message_type=[
        descriptor_pb2.DescriptorProto(name="Unread"),
        _value_with("ShallowValue", "Unread", "Unread"),
        _value_with("RecordsByKey", "StructOfRecords", "Unread"),
        _struct_of("StructOfRecords", "Records"),
        _value_with("Records", "Unread", "RecordList"),
        _value_with("Record", _STRUCT, "Unread"),
        descriptor_pb2.DescriptorProto(
            name="RecordList",
            field=[_Field(name="values", number=1, type_name="Record", label=_Field.LABEL_REPEATED)],
        ),
    ],
)
# protobuf makes a class again on every use unless something holds on to it.
_classes = _classes_of(_file(duration_pb2), _file(struct_pb2, _VALUE), _file(fnv1, _STRUCT), _views)
_classes_in_pieces = _classes_of(_file(duration_pb2), _file(struct_pb2), _file(fnv1, _STRUCT, in_pieces=True))

# Classes made at run time have no static type.
Message = Any
Request = _classes[fnv1.RunFunctionRequest.DESCRIPTOR.full_name]
Response = _classes[fnv1.RunFunctionResponse.DESCRIPTOR.full_name]
Selector = _classes[fnv1.ResourceSelector.DESCRIPTOR.full_name]
Struct = _classes["google.protobuf.Struct"]
ListValue = _classes["google.protobuf.ListValue"]
# A Value that holds a map, such as a status. Its lists of maps are decoded down to their entries in one go.
RecordsByKey = _classes["RecordsByKey"]
# A Value whose map or list keeps its content as unknown fields, so that protobuf merges it without reading it.
ShallowValue = _classes["ShallowValue"]
# A request in which each Struct is the list of the pieces that it was sent in.
RequestInPieces = _classes_in_pieces[fnv1.RunFunctionRequest.DESCRIPTOR.full_name]
