"""Copies of a generated pprof input in which every sample has one more label."""

from __future__ import annotations

from typing import BinaryIO, Callable, Iterator

from inputs import Input

SAMPLE, STRING = 2, 6  # fields of a profile
LABEL = 3  # of a sample
BYTES = 2  # a wire type


def varint(value: int) -> bytes:
    out = bytearray()
    while value >= 0x80:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes(out) + bytes([value])


def read_varint(file: BinaryIO) -> int:
    """0 at the end of the file, which no tag is."""
    value = shift = 0
    while byte := file.read(1):
        value |= (byte[0] & 0x7F) << shift
        shift += 7
        if byte[0] < 0x80:
            break
    return value


def nested(number: int, body: bytes) -> bytes:
    return varint(number << 3 | BYTES) + varint(len(body)) + body


def fields(input: Input) -> Iterator[tuple[int, bytes]]:
    """Each tag, with its bytes or its encoded number."""
    with input.path.open("rb") as file:
        while tag := read_varint(file):
            number = read_varint(file)
            yield tag, file.read(number) if tag & 7 == BYTES else varint(number)


def with_label(input: Input, key: str, values: int, name: Callable[[int], str]) -> Input:
    """The samples take the values in turn, so that these have nothing to do with their stacks."""
    copy = Input(input.format, input.path.with_name(f"{input.path.name}-{key}"))
    if copy.exists():
        return copy
    copy.begin_writing()
    strings = sum(tag >> 3 == STRING for tag, _ in fields(input))
    samples = 0
    with copy.path.open("wb") as out:
        for tag, body in fields(input):
            if tag >> 3 == SAMPLE:
                value = strings + 1 + samples % values
                body += nested(LABEL, b"\x08" + varint(strings) + b"\x10" + varint(value))
                samples += 1
            out.write(nested(tag >> 3, body) if tag & 7 == BYTES else varint(tag) + body)
        out.write(nested(STRING, key.encode()))
        for i in range(values):
            out.write(nested(STRING, name(i).encode()))
    copy.answer_path.write_text(input.answer_path.read_text())
    return copy
