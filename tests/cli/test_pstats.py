"""Python's cProfile and profile, against Python's own reader."""

import marshal
import pstats
import struct
import subprocess
import sys

from harness import FIXTURES, Case, column

CPROFILE = FIXTURES / "formats/pstats/cprofile.prof"
PROFILE = FIXTURES / "formats/pstats/profile.prof"
SCRIPT = """
import json
def even(n): return json.dumps([n] * 50) and (n == 0 or odd(n - 1))
def odd(n): return n != 0 and even(n - 1)
def größe(): return [even(20) for _ in range(20)]
größe()
"""


class Pstats(Case):
    def test_agrees_with_pstats(self):
        self.write("loom.py", SCRIPT)
        subprocess.run([sys.executable, "-m", "cProfile", "-o", "out", "loom.py"],
                       cwd=self.folder, check=True)
        stats = pstats.Stats(str(self.folder / "out")).stats
        rows = {(row["file"] or "~", row["name"]): row
                for row in self.report("flat", "out")["rows"]}
        self.assertEqual(len(rows), len(stats))
        for (file, line, name), (_, calls, own, total, _) in stats.items():
            row = rows.get((file, name)) or rows[file, f"{name}:{line}"]
            self.assertEqual(row["calls"], calls)
            self.assertAlmostEqual(float(row["self"]), own, 8)
            self.assertAlmostEqual(float(row["total"]), total, 8)
        edges = next(entry[4] for key, entry in stats.items() if key[2] == "even")
        callers = self.report("callers", "--symbol", "even", "out")["rows"]
        self.assertEqual({row["name"]: (row["calls"], row["total"] * 10**9) for row in callers},
                         {key[2]: (edge[0], round(edge[3] * 1e9)) for key, edge in edges.items()})

    def test_every_version_of_marshal(self):
        stats = marshal.loads(CPROFILE.read_bytes())
        shared = {("b.py", 1, "a"): (1 << 40, 1 << 40, 1, 2)}
        stats["b.py", 2, "b" * 300] = stats["b.py", 3, "é"] = (1 << 40, 1 << 40, 1, 2, shared)
        reports = [self.report("flat", self.write("a", marshal.dumps(stats, version)))
                   for version in range(5)]
        self.assertEqual(column(reports[0], "calls")["é"], 1 << 40)
        self.assertEqual(column(reports[0], "total")["a"], 4)  # it has no entry of its own
        for report in reports[1:]:
            self.assertEqual(report, reports[0])

    def test_python_2_refers_to_interned_strings(self):
        def entry(file, name):
            return (b"(\3\0\0\0" + file + b"i\1\0\0\0s\1\0\0\0" + name + b"(\5\0\0\0" +
                    (b"I" + struct.pack("<q", 3)) * 4 + b"{0")

        self.write("a", b"{" + entry(b"t\4\0\0\0a.py", b"f") + entry(b"R\0\0\0\0", b"g") + b"0")
        self.assertEqual(column(self.report("flat", "a"), "self", "file"), {"a.py": 6})

    def test_the_profile_module_only_counts_calls(self):
        rows = self.report("callers", "--symbol", "run:4", PROFILE)["rows"]
        self.assertEqual({row["name"]: (row["total"], row["calls"]) for row in rows},
                         {"main": (None, 2), "run:4": (None, 3)})
        self.assertEqual(*(column(self.report("flat", path), "total")
                           for path in (PROFILE, CPROFILE)))

    def test_threads_are_told_of(self):
        self.write("a", marshal.dumps({("threading.py", 9, "_bootstrap_inner"): (1, 1, 1, 1, {})}))
        self.assertIn("several threads", self.report("flat", "a")["warnings"][0])

    def test_damage(self):
        data = CPROFILE.read_bytes()
        cut = self.report("flat", self.write("cut", data[:-20]))
        self.assertEqual(len(column(cut, "self")), 4)
        self.assertRegex(cut["warnings"][0], r"cut: byte \d+: it is cut short")
        self.assertIn("joined", self.report("flat", self.write("two", data * 2))["warnings"][0])
        code = marshal.dumps({("profile", 0, compile("", "a", "exec")): (1, 1, 0, 0, {})})
        self.refused("--report", "flat", self.write("code", code), saying="python -m cProfile")
        self.refused("--report", "flat", self.write("far", data[:-1][:data.index(b"main") - 2] +
                                                    b"r\xff\0\0\0"), saying="refers to one")
