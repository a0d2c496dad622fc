"""Builds perf.data files and JIT logs, byte by byte, in either byte order."""

import struct
from dataclasses import dataclass

IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCHES, REGS, STACK = (
    1 << bit for bit in range(14)
)
IDENTIFIER = 1 << 16
USUAL = IP | TID | TIME | PERIOD | CALLCHAIN

INHERIT, FREQUENCY, SAMPLE_ID_ALL, USE_CLOCKID = 1 << 1, 1 << 10, 1 << 18, 1 << 25
SWITCHES = 1 << 26
KERNEL, USER = 1, 2
IN_KERNEL, IN_USER, DEFERRED = 2**64 - 128, 2**64 - 512, 2**64 - 640
KERNEL_TEXT = 0xFFFF_FFFF_8100_0000
PID = 5_000_000  # above any real one, so that no file in /tmp is taken for its perf map


@dataclass
class Event:
    type: int = 1
    config: int = 0
    name: str = None
    fields: int = USUAL
    flags: int = SAMPLE_ID_ALL
    ids: tuple = ()
    period: int = 0
    read_format: int = 0
    branch_type: int = 0
    registers: int = 0
    clock: int = 0


def padded(text, to=8):
    data = (text.encode() if isinstance(text, str) else text) + b"\0"
    return data + b"\0" * (-len(data) % to)


def zstd_stream(data):
    """A zstd frame of raw blocks, left open as perf leaves it."""
    blocks = (data[at:at + 100] for at in range(0, len(data), 100))
    return b"\x28\xb5\x2f\xfd\x00\x50" + b"".join(
        (len(block) << 3).to_bytes(3, "little") + block for block in blocks
    )


class Recording:
    """Each record is a tick later than the one before, unless it is given a time."""

    def __init__(self, *events, order="<", attr_size=128):
        self.events = events or (Event(),)
        self.order, self.attr_size = order, attr_size
        self.records, self.features = [], {}
        self.now, self.cpu = 10**9, 0

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def words(self, *values):
        return self.pack(f"{len(values)}Q", *values)

    def string(self, text):
        return self.pack("I", len(padded(text))) + padded(text)

    def record(self, kind, body=b"", misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def add(self, kind, body=b"", misc=0):
        self.records.append(self.record(kind, body, misc))

    def _fields(self, event, order, pid, tid, time, **values):
        self.now = self.now + 1000 if time is None else time
        own_id = event.ids[0] if event.ids else 0
        known = {
            IDENTIFIER: self.words(own_id), ID: self.words(own_id),
            TID: self.pack("ii", pid, pid if tid is None else tid), TIME: self.words(self.now),
            IP: self.words(values.get("ip", 0)), PERIOD: self.words(values.get("period", 0)),
            CPU: self.pack("I4x", self.cpu),
        }
        return b"".join(known.get(bit, bytes(8)) for bit in order if event.fields & bit)

    def side_band(self, kind, body, misc=0, pid=PID, tid=None, time=None, event=0):
        order = (TID, TIME, ID, STREAM_ID, CPU, IDENTIFIER)
        trailer = self._fields(self.events[event], order, pid, tid, time)
        self.add(kind, body + trailer * bool(self.events[event].flags & SAMPLE_ID_ALL), misc)

    def sample(self, *chain, period=1, pid=PID, tid=None, time=None, event=0, mode=USER, ip=None,
               read=(), tail=b""):
        """The chain is leaf first. `tail` holds the fields that follow it."""
        event = self.events[event]
        if ip is None:
            ip = next(entry for entry in chain if entry < DEFERRED)
        order = (IDENTIFIER, IP, TID, TIME, ADDR, ID, STREAM_ID, CPU, PERIOD)
        body = self._fields(event, order, pid, tid, time, ip=ip, period=period) + self.words(*read)
        if event.fields & CALLCHAIN:
            body += self.words(len(chain), *chain)
        self.add(9, body + tail, mode)

    def mmap(self, path, start, size, offset=0, pid=PID, tid=None, misc=USER, build_id=None,
             old=False, **more):
        body = self.pack("iiQQQ", pid, pid if tid is None else tid, start, size, offset)
        if build_id:
            body += self.pack("B3x20sII", len(build_id), build_id, 5, 2)
            misc |= 0x4000
        elif not old:
            body += self.pack("24xII", 5, 2)
        self.side_band(1 if old else 10, body + padded(path), misc, pid, tid, **more)

    def kernel(self):
        self.mmap("[kernel.kallsyms]_text", KERNEL_TEXT, 1 << 24, KERNEL_TEXT, pid=-1, misc=KERNEL,
                  old=True)

    def comm(self, name, pid=PID, tid=None, is_exec=False):
        body = self.pack("ii", pid, pid if tid is None else tid) + padded(name)
        self.side_band(3, body, 0x2000 * is_exec, pid, tid)

    def fork(self, pid, tid, parent=PID, misc=0, kind=7):
        self.side_band(kind, self.pack("iiiiQ", pid, parent, tid, parent, 0), misc, pid, tid)

    def exit(self, pid, tid):
        self.fork(pid, tid, kind=4)

    def switch(self, time, out, preempted=False, **more):
        self.side_band(14, b"", 0x2000 * out | 0x4000 * preempted, time=time, **more)

    def round(self):
        self.add(68)

    def compress(self, kind=81, every=70):
        """Replaces the records so far by compressed ones, which part them at odd places."""
        stream, self.records = zstd_stream(b"".join(self.records)), []
        for at in range(0, len(stream), every):
            part = stream[at:at + every]
            self.add(kind, part if kind == 81 else self.words(len(part)) + padded(part))

    def build_id_entry(self, path, build_id):
        body = self.pack("i20sB3x", -1, build_id, len(build_id)) + padded(path)
        return self.record(67, body, USER | 0x8000)

    def command(self, *words):
        self.features[11] = self.pack("I", len(words)) + b"".join(map(self.string, words))

    def groups(self, *groups):
        """Each is the index of its leader, and a count."""
        self.features[17] = self.pack("I", len(groups)) + b"".join(
            self.string("{anon_group}") + self.pack("II", *group) for group in groups)

    def tracing(self, **systems):
        """Each system has the texts of its formats."""
        def files(texts):
            return self.pack("I", len(texts)) + b"".join(
                self.words(len(text)) + text.encode() for text in texts)

        self.features[1] = b"".join((
            b"\x17\x08Dtracing0.6\0", self.pack("BBI", self.order == ">", 8, 4096),
            b"header_page\0", self.words(1), b"\n", b"header_event\0", self.words(0),
            files(["name: print\n"]), self.pack("I", len(systems)),
            *(name.encode() + b"\0" + files(texts) for name, texts in systems.items()),
        ))

    def attr(self, event):
        flags = event.flags.to_bytes(8, "little")
        if self.order == ">":
            flags = bytes(int(f"{byte:08b}"[::-1], 2) for byte in flags)
        attr = self.pack(
            "IIQQQQ8s24xQQIi", event.type, self.attr_size, event.config, event.period, event.fields,
            event.read_format, flags, event.branch_type, event.registers, 0, event.clock,
        )
        return attr.ljust(self.attr_size, b"\0")[:self.attr_size]

    def _all_features(self):
        features = dict(self.features)
        if any(event.name for event in self.events):
            features[12] = self.pack("II", len(self.events), self.attr_size) + b"".join(
                self.attr(event) + self.pack("I", len(event.ids)) + self.string(event.name or "")
                + self.words(*event.ids) for event in self.events
            )
        return dict(sorted(features.items()))

    def _magic(self):
        return b"PERFILE2" if self.order == "<" else b"2ELIFREP"

    def pipe(self):
        attrs = (self.record(64, self.attr(e) + self.words(*e.ids)) for e in self.events)
        features = (self.record(66, self.pack("I4x", len(padded(content)))) + padded(content)
                    if number == 1 else self.record(80, self.words(number) + content)
                    for number, content in self._all_features().items())
        return b"".join((self._magic(), self.words(16), *attrs, *features, *self.records))

    def file(self, magic=None, header_size=104, finished=True):
        ids = entries = b""
        for event in self.events:
            entries += self.attr(event) + self.words(header_size + len(ids), 8 * len(event.ids))
            ids += self.words(*event.ids)
        records, features = b"".join(self.records), self._all_features()
        start = header_size + len(ids) + len(entries)
        header = (magic or self._magic()) + self.words(
            header_size, self.attr_size + 16, header_size + len(ids), len(entries), start,
            len(records) * finished, 0, 0, sum(1 << number for number in features), 0, 0, 0,
        )
        table, at = b"", start + len(records) + 16 * len(features)
        for content in features.values():
            table += self.words(at, len(content))
            at += len(content)
        ending = table + b"".join(features.values()) if finished else b""
        return header[:header_size] + ids + entries + records + ending


class V8Log:
    """V8's .ll file. The padding of its structs holds garbage, as in a real one."""

    def __init__(self, architecture="x64", pointer=8, order="<"):
        self.data = architecture.encode() + b"\0"
        self.order, self.pointer = order, pointer

    def _int(self, value):
        return struct.pack(self.order + "i", value) + b"\xa5" * (self.pointer - 4)

    def _address(self, value):
        return struct.pack(self.order + ("Q" if self.pointer == 8 else "I"), value)

    def create(self, name, address, size):
        self.data += b"C" + self._int(len(name)) + self._address(address) + self._int(size)
        self.data += name.encode() + b"\x90" * size

    def move(self, old, new):
        self.data += b"M" + self._address(old) + self._address(new)

    def delete(self, address):
        self.data += b"D" + self._address(address)

    def snapshot(self, address, position):
        self.data += b"P" + self._address(address) + self._int(position)

    def collect(self):
        self.data += b"G"


class JitDump:
    def __init__(self, pid=PID, order="<"):
        self.order, self.pid = order, pid
        self.data = struct.pack(order + "6I2Q", 0x4A695444, 1, 40, 62, 0, pid, 0, 0)

    def add(self, kind, time, body):
        self.data += struct.pack(self.order + "IIQ", kind, 16 + len(body), time) + body

    def load(self, time, name, address, size):
        head = struct.pack(self.order + "2I4Q", self.pid, self.pid, address, address, size, 0)
        self.add(0, time, head + name.encode() + b"\0" + b"\x90" * size)

    def move(self, time, old, new, size):
        self.add(1, time, struct.pack(self.order + "2I5Q", 0, 0, new, old, new, size, 0))

    def lines(self, time, address, *entries):
        body = struct.pack(self.order + "2Q", address, len(entries))
        for at, line, file in entries:
            body += struct.pack(self.order + "QII", at, line, 0) + file + b"\0"
        self.add(2, time, body + bytes(-len(body) % 8))
