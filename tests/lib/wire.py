"""Builds protobuf messages, and from them pprof and nflxprofile files."""

import struct


def varint(value):
    value &= (1 << 64) - 1
    out = bytearray()
    while value >= 0x80:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes(out) + bytes([value])


def field(number, value):
    """An int, float, string or encoded message. A list is packed, and a tuple is not."""
    if isinstance(value, tuple):
        return b"".join(field(number, item) for item in value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, float):
        return varint(number << 3 | 1) + struct.pack("<d", value)
    if isinstance(value, list):
        value = b"".join(struct.pack("<d", v) if isinstance(v, float) else varint(v) for v in value)
    if isinstance(value, str):
        value = value.encode()
    return varint(number << 3 | 2) + varint(len(value)) + value


def message(*values):
    """Fields 1, 2, 3 and so on; None leaves one out."""
    return b"".join(field(n, value) for n, value in enumerate(values, 1) if value is not None)


class Pprof:
    """Fields lie in the order in which they are added, and the strings last."""

    def __init__(self, *types):
        self.strings = [""]
        self.body = b""
        self.named = {}
        for kind in types or ["samples/count"]:
            self.add(1, message(*map(self.string, kind.split("/"))))

    def string(self, text):
        if text not in self.strings:
            self.strings.append(text)
        return self.strings.index(text)

    def add(self, number, value):
        self.body += field(number, value)

    def mapping(self, ident, path, start=0, limit=0, offset=0, build_id=""):
        self.add(3, message(ident, start, limit, offset, self.string(path), self.string(build_id)))

    def function(self, ident, name, system_name="", file=""):
        self.add(5, message(ident, *map(self.string, (name, system_name, file))))

    def location(self, ident, *lines, mapping=None, address=None):
        """Lines are (function id, number), innermost first."""
        self.add(4, message(ident, mapping, address, tuple(message(*line) for line in lines)))

    def sample(self, locations, *values, labels=()):
        def label(key, value):
            text, number = (self.string(value), None) if isinstance(value, str) else (None, value)
            return message(self.string(key), text, number)

        labels = tuple(label(*pair) for pair in dict(labels).items())
        self.add(2, message(locations, list(values), labels))

    def chain(self, names, *values, **options):
        """A sample of "root;leaf", with a function and a location for each new name."""
        names = names.split(";") if isinstance(names, str) else names
        for name in names:
            if name not in self.named:
                ident = self.named[name] = len(self.named) + 1
                self.function(ident, name)
                self.location(ident, (ident, 0))
        self.sample([self.named[name] for name in reversed(names)], *values, **options)
        return self

    def encode(self):
        return self.body + field(6, tuple(self.strings))


def nflx_call(name, libtype="", file=None):
    return message(name, libtype, file and message(*file))


def nflx_node(name, children=None, parent=None, pid=None, tid=None, stack=None):
    return message(name, 0, children, None, parent, pid, tid, None, None, stack)


def nflx(nodes, samples, deltas=None, start=5.0, pids=None, tids=None, values=None, **params):
    entries = tuple(message(key or None, node) for key, node in nodes.items())
    flags = tuple(message(*pair) for pair in params.items())
    return message(start, start + 3, samples, deltas, entries, "a title", None, flags, None, pids,
                   tids, values)
