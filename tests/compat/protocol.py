"""Lists the messages, fields and enum values that pass between clients and the daemon.

protoc compiles proto/ to a descriptor set. The numbers below are those of the fields of
google/protobuf/descriptor.proto, which is read here without a protobuf library.
"""

import collections
import io
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Iterator

Message = dict[int, list[Any]]
Facts = Iterator[tuple[str, str]]

NAME = 1
SET_FILE = 1
FILE_PACKAGE, FILE_MESSAGE, FILE_ENUM = 2, 4, 5
MESSAGE_FIELD, MESSAGE_MESSAGE, MESSAGE_ENUM, MESSAGE_ONEOF = 2, 3, 4, 8
FIELD_NUMBER, FIELD_LABEL, FIELD_TYPE, FIELD_TYPE_NAME, FIELD_ONEOF = 3, 4, 5, 6, 9
ENUM_VALUE, VALUE_NUMBER = 2, 2
REPEATED = 3
TYPES = ("none double float int64 uint64 int32 fixed64 fixed32 bool string group message bytes "
         "uint32 enum sfixed32 sfixed64 sint32 sint64").split()


def read_varint(stream: io.BytesIO) -> int:
    byte = stream.read(1)[0]
    return byte if byte < 128 else byte - 128 + (read_varint(stream) << 7)


def decode(data: bytes) -> Message:
    """Descriptors hold only varints and counted bytes."""
    message: Message = collections.defaultdict(list)
    stream = io.BytesIO(data)
    while stream.tell() < len(data):
        number, wire_type = divmod(read_varint(stream), 8)
        value = read_varint(stream)
        message[number].append(stream.read(value) if wire_type == 2 else value)
    return message


def text(message: Message, number: int = NAME) -> str:
    return b"".join(message[number]).decode()


def enum_facts(scope: str, enum: Message) -> Facts:
    for value in map(decode, enum[ENUM_VALUE]):
        yield f"value {scope}.{text(enum)}.{text(value)}", str(value[VALUE_NUMBER][0])


def describe_field(field: Message, message: Message) -> str:
    label = "repeated " if field[FIELD_LABEL] == [REPEATED] else ""
    kind = text(field, FIELD_TYPE_NAME).lstrip(".") or TYPES[field[FIELD_TYPE][0]]
    oneof = "".join(f", in {text(decode(message[MESSAGE_ONEOF][index]))}"
                    for index in field[FIELD_ONEOF])
    return f"{label}{kind} = {field[FIELD_NUMBER][0]}{oneof}"


def message_facts(scope: str, message: Message) -> Facts:
    name = f"{scope}.{text(message)}"
    yield f"message {name}", "defined"
    for field in map(decode, message[MESSAGE_FIELD]):
        yield f"field {name}.{text(field)}", describe_field(field, message)
    for nested in map(decode, message[MESSAGE_MESSAGE]):
        yield from message_facts(name, nested)
    for enum in map(decode, message[MESSAGE_ENUM]):
        yield from enum_facts(name, enum)


def facts(source_dir: Path) -> dict[str, str]:
    sources = sorted(path.relative_to(source_dir) for path in source_dir.glob("proto/*.proto"))
    with tempfile.NamedTemporaryFile() as output:
        subprocess.run(["protoc-c", f"--descriptor_set_out={output.name}", *sources],
                       cwd=source_dir, check=True)
        descriptors = decode(Path(output.name).read_bytes())
    found: dict[str, str] = {}
    for file in map(decode, descriptors[SET_FILE]):
        package = text(file, FILE_PACKAGE)
        for message in map(decode, file[FILE_MESSAGE]):
            found.update(message_facts(package, message))
        for enum in map(decode, file[FILE_ENUM]):
            found.update(enum_facts(package, enum))
    return found
