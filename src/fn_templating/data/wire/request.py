"""Parsing a request whose Structs may have been sent in pieces.

Protobuf merges a message field that is given twice, but of a bytes field it keeps only the last, and our
Structs are bytes. To merge encoded messages is to join them, so that is done here for a request that needs it.
"""

from fn_templating.data.wire import messages
from fn_templating.data.wire.messages import Message

# Measuring a message takes twice its size in memory.
_LARGEST_MEASURED = 8 * 1024 * 1024


def parse_request(wire: bytes) -> Message:
    """Parse the bytes of a RunFunctionRequest. Raises DecodeError if they are not valid protobuf."""
    request = messages.Request.FromString(wire)
    # A piece that was dropped shows in the size, which costs far less to check than every field does.
    if len(wire) > _LARGEST_MEASURED or request.ByteSize() != len(wire):
        _join_pieces(messages.RequestInPieces.FromString(wire), request)
    return request


def _join_pieces(pieces: Message, whole: Message) -> None:
    """Set each Struct of `whole` that was sent in several pieces to those pieces joined."""
    for field, value in pieces.ListFields():
        if field.message_type is None:
            if field.type == field.TYPE_BYTES and field.is_repeated and len(value) > 1:
                setattr(whole, field.name, b"".join(value))
            continue
        target = getattr(whole, field.name)
        if field.message_type.GetOptions().map_entry:
            for key in value if field.message_type.fields_by_name["value"].message_type else ():
                _join_pieces(value[key], target[key])
        elif field.is_repeated:
            for pair in zip(value, target, strict=True):
                _join_pieces(*pair)
        else:
            _join_pieces(value, target)
