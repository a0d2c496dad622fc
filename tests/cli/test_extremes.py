"""Right answers on the shapes whose cost must stay in proportion; `make bench` times them."""

import json
import random
import subprocess

from harness import Case, column


def collapsed(chain):
    kept = []
    for name in chain:
        kept.append(name)
        for length in range(1, len(kept) // 2 + 1):
            if kept[-length:] == kept[-2 * length:-length]:
                del kept[-length:]
                break
    return ";".join(kept)


class Extremes(Case):
    def test_cycles_of_any_length_collapse(self):
        for length in 1, 9, 12, 700:
            cycle = [f"rule{i}" for i in range(length)]
            self.write("f", ";".join(["main", *cycle * 3, "leaf"]) + " 1\n")
            self.assertEqual(self.folded("f", "--collapse-recursion"),
                             {";".join(["main", *cycle, "leaf"]): 1})

    def test_collapsing_agrees_with_the_obvious_way(self):
        rng, expected, lines = random.Random(1), {}, []
        for _ in range(300):
            chain = rng.choices("abc", k=rng.randint(1, 60))
            lines.append(";".join(chain) + " 1\n")
            expected[collapsed(chain)] = expected.get(collapsed(chain), 0) + 1
        self.assertEqual(self.folded(self.write("f", "".join(lines)), "--collapse-recursion"),
                         expected)

    def test_long_slices_are_spread_over_the_heat_map(self):
        slices = [(1_500, 3_000_000), (990_000, 7_654_321), (4_000_000, 30_000)]
        self.write("f", json.dumps([{"ph": "X", "name": "s", "tid": tid, "ts": ts, "dur": dur}
                                    for tid, (ts, dur) in enumerate(slices)]))
        for limits, low, high in ([], 0, 10**7), (["--range", "0.51:3.333"], 510_000, 3_333_000):
            expected = {}
            for cell in range(500):
                start, end = max(cell * 20_000, low), min(cell * 20_000 + 20_000, high)
                weight = sum(max(min(end, ts + dur) - max(start, ts), 0) for ts, dur in slices)
                if weight:
                    expected[divmod(cell, 50)] = weight
            rows = self.report("heatmap", "f", *limits)["rows"]
            self.assertEqual({(r["column"], r["row"]): r["self"] for r in rows}, expected)

    def test_a_pattern_may_need_a_deep_stack(self):
        self.write("f", "x" * 20_000 + " 5\nplain 1\n")
        self.assertEqual(self.report("flat", "f", "--focus", "^((?!plain).)*$")["total"], 5)

    def test_rules_beside_a_capture_are_stopped_at_their_limit(self):
        self.write(".profnavrc", "blocked name (a+)+$\n" * 1000)
        self.write("f", "".join(f"{('a' * 12 + '-') * 100}{i} 1\n" for i in range(10_000)))
        self.refused("f", saying=[".profnavrc:", "limit of 5 s", "--no-config"])

    def test_a_zstd_window_of_two_gigabytes(self):
        packed = subprocess.run(["zstd", "--long=31"], input=b"m;f 5\n", capture_output=True,
                                check=True).stdout
        self.assertEqual(self.folded(self.write("f", packed), "--strict"), {"m;f": 5})

    def test_an_inverted_recursion_has_every_level(self):
        depth = 300
        self.write("f", "".join("main" + ";f" * i + " 1\n" for i in range(1, depth + 1)))
        rows = self.report("tree", "f", "--invert")["rows"]
        self.assertEqual([row["total"] for row in rows if row["name"] == "f"],
                         list(range(depth, 0, -1)))
        self.assertEqual(column({"rows": rows}, "total")["main"], depth)
