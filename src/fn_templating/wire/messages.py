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


def _message_class(original: Any) -> Any:
    return message_factory.GetMessageClass(_pool.FindMessageTypeByName(original.DESCRIPTOR.full_name))


_add(duration_pb2)
_add(struct_pb2, ".google.protobuf.Value")
_add(fnv1, ".google.protobuf.Struct")

# Classes made at run time have no static type.
Message = Any
Request = _message_class(fnv1.RunFunctionRequest)
Response = _message_class(fnv1.RunFunctionResponse)
Selector = _message_class(fnv1.ResourceSelector)
Struct = _message_class(struct_pb2.Struct)
ListValue = _message_class(struct_pb2.ListValue)
