"""Files of kinds that are not read are named, with what to do instead."""

import bz2
import gzip
import io
import struct
import tarfile

from harness import Case
from wire import field


def tar():
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        archive.addfile(tarfile.TarInfo("a"))
    return out.getvalue()


KINDS = [
    (bz2.compress(b"a 1\n", 1), "bzcat"),
    (b"\x04\x22\x4d\x18\x64\x40", "lz4cat"),
    (b"PK\3\4\x14\0", "zip archive"),
    (gzip.compress(tar()), "tar archive"),
    (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n", "git lfs pull"),
    (b'<?xml version="1.0"?>\n<!DOCTYPE svg PUBLIC "a" "b">\n<svg width="1">', "SVG"),
    (b"\n<!DOCTYPE html>\n<html><body><svg></svg>", "HTML"),
    (b"Nettrace\x14\0\0\0!FastSerialization.1", "dotnet-trace convert"),
    (b"\0\0\1\0" + bytes(68) + b"\2\0\2\xc0" + bytes(20), "ETL"),
    (b"go 1.22 trace\0\0\0\1", "Go execution trace"),
    (b"gmon\1\0\0\0" + bytes(12), "gmon.out"),
    (struct.pack("<5Q", 0, 3, 1, 10000, 0), "Java CPU profile"),
    (field(1, (field(8, 5) + field(10, 1) + field(11, field(9, 1)),) * 3), "traceconv"),
    (b"v8-version,11,3,244,8,0\ntick,0x1,2,0\n", "--prof-process"),
    (b"--- heapz 1 ---\nformat = java\nresolution = bytes\n", "go tool pprof -proto"),
    (b"--- threadz 1 ---\n\n--- Thread 7f (name: a/1) stack: ---\n", "go tool pprof -proto"),
    (b"# Samples: 4 of event 'cycles'\n# Overhead  Command\n", "perf report"),
    (b'{"snapshot":{"meta":{"node_fields":["type"]}}}', "heap snapshot"),
    (b'{"meta":{"version":27,"startTime":1},"threads":[{"samples":{"schema":{},"data":[]}}]}',
     "raw Gecko"),
    (b"v 10400 3\nX ./app\nI 1000 5e26b8\n" + b"+ 0\nt 1 0\n" * 9, "heaptrack_print"),
    (b"\x04\x22\x4d\x18\x60\x40\x82\xfe\x13\0\0\x90memray\0\x0b", "memray summary"),
    (b"memray\0\x0b\0\0\0", "memray summary"),
    (b'{"dhatFileVersion":2\n,"mode":"heap"}', "dh_view.html"),
    (b"JAVA PROFILE 1.0.1, created Mon Jan  1 00:00:00 2024\n\nTRACE 300001:\n", "HPROF"),
    (b"MOJ\3\1austin\0", "mojo2austin"),
    (b"--- contentionz 1 ---\nformat = java\n", "Java contention"),
    (b"Process, Stack, Time\n" + b"a.exe (41), [Root]/a.exe!main, 10.25\n" * 3, "CSV"),
    (b"day,function,calls\n12 Jan,main,3\n", "CSV"),
]


class Foreign(Case):
    def test_each_kind_is_named(self):
        for content, words in KINDS:
            with self.subTest(words):
                self.refused(self.write("capture", content), saying=[words, "which is not read"])

    def test_text_that_only_starts_alike_is_not_foreign(self):
        for start in "BZh9", "gmon", "goroutine 1", "go 1.2 trace", "Nettrace", "MOJ", "memray":
            self.assertEqual(self.selves(self.write("capture", f"{start};work 3\n")), {"work": 3})

    def test_an_unknown_file_gets_a_next_step(self):
        for content in b"Dear reader\n", b'{"a": 1}', bytes(range(256)):
            self.refused(self.write("capture", content),
                         saying=["no known kind", "--input-format", "man profnav-formats"])
