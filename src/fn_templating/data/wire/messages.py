"""The SDK's messages with every Struct left as bytes.

Most of a request is managedFields and status that no template reads, and desired state that is only
passed on. As bytes it costs a copy, and protobuf's limit of about 32 nested objects never applies.
"""

from typing import Any

from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from google.protobuf import descriptor_pb2, descriptor_pool, duration_pb2, message_factory, struct_pb2

_pool = descriptor_pool.DescriptorPool()


def _as_bytes(message: descriptor_pb2.DescriptorProto, type_name: str) -> None:
    for field in message.field:
        if field.type_name == type_name:
            field.type = field.TYPE_BYTES
            field.ClearField("type_name")
    for nested in message.nested_type:
        _as_bytes(nested, type_name)


def _add(module: Any, opaque_type: str = "(none)") -> None:
    file = descriptor_pb2.FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb)
    for message in file.message_type:
        _as_bytes(message, opaque_type)
    _pool.Add(file)


def _holder(name: str, field: str, number: int, type_name: str, label: str = "LABEL_OPTIONAL") -> Any:
    return {
        "name": name,
        "field": [{"name": field, "number": number, "type_name": type_name, "label": label}],
    }


_add(duration_pb2)
_add(struct_pb2, ".google.protobuf.Value")
_add(fnv1, ".google.protobuf.Struct")
_pool.Add(
    descriptor_pb2.FileDescriptorProto(
        name="records.proto",
        dependency=[struct_pb2.DESCRIPTOR.name],
        message_type=[
            _holder("Records", "list_value", 6, "RecordList"),
            _holder("RecordList", "values", 1, "Record", "LABEL_REPEATED"),
            _holder("Record", "struct_value", 5, ".google.protobuf.Struct"),
        ],
    )
)
# protobuf makes a class again on every use unless something holds on to it.
_classes: dict[str, Any] = message_factory.GetMessageClassesForFiles(
    [*(module.DESCRIPTOR.name for module in (duration_pb2, struct_pb2, fnv1)), "records.proto"], _pool
)

# Classes made at run time have no static type.
Message = Any
Request = _classes[fnv1.RunFunctionRequest.DESCRIPTOR.full_name]
Response = _classes[fnv1.RunFunctionResponse.DESCRIPTOR.full_name]
Selector = _classes[fnv1.ResourceSelector.DESCRIPTOR.full_name]
Struct = _classes["google.protobuf.Struct"]
ListValue = _classes["google.protobuf.ListValue"]
# A Value that holds a list of maps, such as conditions, decoded down to their entries in one go.
Records = _classes["Records"]
