"""Writes JFR chunks. Run it to write tests/fixtures/formats/jfr/ anew."""

import struct
from pathlib import Path

SECOND = 10**9
START = 1_700_000_000 * SECOND + SECOND // 4
FIRST_TICK = 5000

STRING = "java.lang.String"
PRIMITIVES = ("boolean", "int", "long", "float", STRING)
COMMON = "startTime:long eventThread:&Thread stackTrace:&StackTrace"
SAMPLE = "startTime:long sampledThread:&Thread stackTrace:&StackTrace state:&ThreadState"
# A field is NAME:TYPE, with & before a key in a pool and * before an array. Types go by last name.
CLASSES = {
    "java.lang.Thread": "osName:String osThreadId:long javaName:String javaThreadId:long",
    "java.lang.Class": "name:&Symbol",
    "jdk.types.Symbol": "string:String",
    "jdk.types.FrameType": "description:String",
    "jdk.types.ThreadState": "name:String",
    "jdk.types.Method": "type:&Class name:&Symbol",
    "jdk.types.StackFrame": "method:&Method lineNumber:int type:&FrameType",
    "jdk.types.StackTrace": "truncated:boolean frames:*StackFrame",
}
EVENTS = {
    "jdk.ExecutionSample": SAMPLE,
    "jdk.NativeMethodSample": SAMPLE,
    "profiler.WallClockSample": f"{SAMPLE} samples:int timeSpan:long",
    "jdk.CPUTimeSample": f"{COMMON} samplingPeriod:long",
    "jdk.CPUTimeSamplesLost": "lostSamples:int",
    "jdk.ObjectAllocationSample": f"{COMMON} objectClass:&Class weight:long",
    "jdk.ObjectAllocationInNewTLAB":
        f"{COMMON} objectClass:&Class allocationSize:long tlabSize:long",
    "jdk.ObjectAllocationOutsideTLAB": f"{COMMON} objectClass:&Class allocationSize:long",
    "jdk.JavaMonitorEnter": f"duration:long {COMMON} monitorClass:&Class",
    "jdk.ThreadPark": f"duration:long {COMMON} parkedClass:&Class",
    "jdk.ActiveSetting": "name:String value:String",
    "jdk.CPULoad": "machineTotal:float",
}


def varint(value):
    value, out = value % 2**64, b""
    while value > 127 and len(out) < 8:
        value, out = value >> 7, out + bytes([value & 127 | 128])
    return out + bytes([value])


def counted(items):
    return varint(len(items)) + b"".join(items)


def string(text):
    """Bytes stand for themselves, as a string that is already encoded."""
    if isinstance(text, bytes):
        return text
    return b"\0" if text is None else b"\3" + varint(len(text.encode())) + text.encode()


def utf16(text):
    units = text.encode("utf-16-be")
    return b"\4" + counted([varint(unit) for unit, in struct.iter_unpack(">H", units)])


def record(type_id, body):
    size = 2 + len(varint(type_id)) + len(body)
    padded = bytes([size & 127 | 128, size >> 7]) if size < 1 << 14 else varint(size + 1)
    return padded + varint(type_id) + body


def last_name(name):
    return name.rpartition(".")[2]


def thread(name, tid, java_id=1):
    return name, tid, name, java_id


def stack(*frames, truncated=False):
    """Outermost first. A frame is CLASS METHOD [LINE [TYPE]], with - for no class."""
    def frame(owner, method, line=-1, kind="Interpreted"):
        return (((owner.strip("-"),),), (method,)), int(line), (kind,)
    return truncated, tuple(frame(*text.split()) for text in reversed(frames))


MAIN = thread("main", 7)


class Chunk:
    """A constant is given by value, as a tuple of its fields. A number is a key, and None is 0."""

    def __init__(self, start=START, ticks=SECOND, first_id=2, by_async_profiler=False, **classes):
        self.start, self.ticks = start, ticks
        self.names = {last_name(name): name for name in (*PRIMITIVES, *CLASSES, *EVENTS, *classes)}
        self.fields = {last_name(name): [field.split(":") for field in fields.split()]
                       for name, fields in {**CLASSES, **EVENTS, **classes}.items()}
        self.ids = {name: first_id + n for n, name in enumerate(self.names)}
        self.unused = set(map(last_name, EVENTS))
        self.pools, self.events = {}, b""
        if by_async_profiler:
            self.encode("&FrameType", ("Kernel",))

    def encode(self, kind, value):
        if kind[0] == "*":
            return counted([self.encode(kind[1:], item) for item in value])
        if kind[0] == "&" and isinstance(value, (tuple, str)):
            encoded, pool = self.encode(kind[1:], value), self.pools.setdefault(kind[1:], {})
            return varint(pool.setdefault(encoded, len(pool) + 1))
        if kind in self.fields:
            return b"".join(self.encode(of, v) for (_, of), v in zip(self.fields[kind], value))
        if kind == "String":
            return string(value)
        return struct.pack(">f", value) if kind == "float" else varint(value or 0)

    def add(self, event, at=0, stack=None, thread=MAIN, state="STATE_RUNNABLE", of=None, **values):
        """`at` is in seconds from the chunk's start, and `of` is the name of a class."""
        values.update(startTime=FIRST_TICK + round(at * self.ticks), stackTrace=stack,
                      eventThread=thread, sampledThread=thread, state=(state,))
        body = self.encode(event, [of and ((of,),) if name.endswith("Class") else values.get(name)
                                   for name, _ in self.fields[event]])
        self.unused.discard(event)
        self.events += record(self.ids[event], body)
        return self

    def metadata(self):
        texts = {}

        def element(tag, attributes, children=()):
            def index(text):
                return varint(texts.setdefault(str(text), len(texts)))
            pairs = [index(key) + index(value) for key, value in attributes.items() if value]
            return index(tag) + counted(pairs) + counted(children)

        def field(name, kind):
            return element("field", {"name": name, "class": self.ids[kind.lstrip("*&")],
                                     "constantPool": "&" in kind and "true",
                                     "dimension": "*" in kind and 1})

        classes = [element("class", {"name": name, "id": self.ids[short]},
                           [field(*each) for each in self.fields.get(short, ())])
                   for short, name in self.names.items() if short not in self.unused]
        root = element("root", {}, [element("metadata", {}, classes), element("region", {})])
        return record(0, bytes(3) + counted([string(text) for text in texts]) + root)

    def bytes(self, version=(2, 1), is_open=False, flags=1):
        """Each pool gets a checkpoint of its own."""
        body, last = self.events, None
        for kind, pool in self.pools.items() or [("Symbol", {})]:
            back, last = 0 if last is None else last - len(body), len(body)
            entries = counted([varint(key) + encoded for encoded, key in pool.items()])
            body += record(1, b"\0\0" + varint(back) + b"\0\1" + varint(self.ids[kind]) + entries)
        metadata = self.metadata()
        return struct.pack(">4s2H7QB2xB", b"FLR", *version, 68 + len(body) + len(metadata),
                           68 + last, 68 + len(body), self.start, SECOND, FIRST_TICK, self.ticks,
                           is_open, flags) + body + metadata


def jdk_fixture():
    weave = stack("wool/Loom main 3", "wool/Loom weave 12")
    spin = stack("wool.Loom$$Lambda$7+0x00007f00/12 run", "wool/Loom spin 20", truncated=True)
    spinner = thread(utf16("spinner-\N{SHEEP}"), 8, 2)
    first = Chunk().add("ExecutionSample", 0.1, weave).add("CPULoad", machineTotal=0.5)
    first.add("ExecutionSample", 0.9, spin, spinner)
    first.add("ObjectAllocationSample", 0.2, weave, of="[[I", weight=4096)
    accept = stack("wool/Loom main 4", "sun/nio/ch/Net accept 0 Native")
    first.add("NativeMethodSample", 0.3, accept)
    second = Chunk(START + SECOND, ticks=3 * SECOND, first_id=200)
    second.add("JavaMonitorEnter", 0, 99, spinner, of="wool/Yarn", duration=3000)
    second.add("ThreadPark", 0.5, weave, duration=SECOND * 3 // 10)
    second.add("ExecutionSample", 0.8, weave)
    return first.bytes() + second.bytes()


def async_fixture():
    write = stack("Loom main 3", "libc.so.6 write 0 Native", "- sys_write 0 Kernel")
    chunk = Chunk(by_async_profiler=True).add("ActiveSetting", name="event", value="cpu")
    chunk.add("ActiveSetting", name="wall", value="0")
    chunk.add("ExecutionSample", 0.1, write, state="STATE_DEFAULT")
    chunk.add("ExecutionSample", 0.1, stack("Loom main 5", "- call_stub 0 Native"))
    chunk.add("WallClockSample", 0.25, stack("Loom main 4", "libjvm.so Parker::park 0 C++"),
              state="STATE_SLEEPING", samples=6, timeSpan=SECOND // 2)
    chunk.add("ObjectAllocationInNewTLAB", 0.2, write, of="[B", allocationSize=16, tlabSize=512)
    return chunk.bytes(version=(2, 0))


if __name__ == "__main__":
    folder = Path(__file__).parents[1] / "fixtures" / "formats" / "jfr"
    (folder / "jdk.jfr").write_bytes(jdk_fixture())
    (folder / "async-profiler.jfr").write_bytes(async_fixture())
