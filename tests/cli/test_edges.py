"""Captures with edges in place of chains: every total is the truth, or is marked as a bound."""

import marshal
import os
import random
from collections import Counter, defaultdict

from harness import FIXTURES, Case, column

VALGRIND = FIXTURES / "formats/callgrind/valgrind.out"
XDEBUG = FIXTURES / "formats/callgrind/xdebug.out"
CPROFILE = FIXTURES / "formats/pstats/cprofile.prof"
SLEEP = "<built-in method time.sleep>"


def random_run(seed):
    """Each call of a made-up run, as its chain and its self. Every other seed has no recursion."""
    rng = random.Random(seed)
    calls = []

    def call(chain):
        calls.append((chain, rng.randrange(1, 100)))
        lowest = 0 if seed % 2 else int(chain[-1][1:]) + 1
        for _ in range(rng.randrange(4) if len(chain) < 7 and lowest < 8 else 0):
            call((*chain, f"f{rng.randrange(lowest, 8)}"))

    for _ in range(3):
        call(("f0",))
    return calls


def with_totals(calls):
    for i, (chain, own) in enumerate(calls):
        end = i + 1
        while end < len(calls) and len(calls[end][0]) > len(chain):
            end += 1
        yield chain, own, sum(cost for _, cost in calls[i:end])


def module_of(name):
    return f"m{int(name[1:]) // 3}.so"


def as_callgrind(calls, marks):
    def place(prefix, chain):
        mark = "'2" if marks and chain[-1] in chain[:-1] else ""
        return f"{prefix}ob={module_of(chain[-1])}\n{prefix}fn={chain[-1]}{mark}\n"

    text = "events: Ticks\n"
    for chain, own, total in with_totals(calls):
        text += f"{place('', chain)}1 {own}\n"
        if len(chain) > 1:
            text += f"{place('', chain[:-1])}{place('c', chain)}calls=1 1\n2 {total}\n"
    return text


def as_pstats(calls):
    entries = defaultdict(lambda: [0, 0, 0, 0, defaultdict(lambda: [0, 0, 0, 0])])
    for chain, own, total in with_totals(calls):
        entry = entries[chain[-1]]
        entry[1] += 1
        entry[2] += own
        entry[3] += total * (chain[-1] not in chain[:-1])
        if len(chain) > 1:
            edge = entry[4][chain[-2]]
            edge[0] += 1
            edge[3] += total * (chain[-2:] not in zip(chain[:-2], chain[1:-1]))
    return marshal.dumps({
        ("a.py", 1, name): (*entry[:4], {("a.py", 1, k): tuple(v) for k, v in entry[4].items()})
        for name, entry in entries.items()})


def true_totals(calls, name_of=lambda name: name):
    totals = Counter()
    for chain, own in calls:
        totals.update({name_of(name): own for name in chain})
    return totals


class Properties(Case):
    def check(self, report, truth, must_be_exact):
        self.assertEqual({row["name"] for row in report["rows"] if row["total"]} - set(truth),
                         {row["name"] for row in report["rows"]
                          if row["total_is_bound"] and row["name"] not in truth})
        for row in report["rows"]:
            self.assertLessEqual(truth[row["name"]], row["total"], row)
            self.assertLessEqual(row["total"], report["total"], row)
            if must_be_exact or not row["total_is_bound"]:
                self.assertEqual((row["total"], row["total_is_bound"]),
                                 (truth[row["name"]], False), row)

    def test_totals_of_functions_and_modules(self):
        bounds = 0
        for seed in range(12):
            calls = random_run(seed)
            files = {"marks": as_callgrind(calls, True), "plain": as_callgrind(calls, False),
                     "pstats": as_pstats(calls)}
            for kind, content in files.items():
                with self.subTest(seed=seed, kind=kind):
                    report = self.report("flat", self.write(kind, content))
                    self.check(report, true_totals(calls), kind != "plain" or seed % 2 == 0)
                    self.assertEqual(column(report, "calls"), Counter(
                        chain[-1] for chain, _ in calls if len(chain) > 1 or kind == "pstats"))
                    bounds += sum(row["total_is_bound"] for row in report["rows"])
                    if kind != "pstats":
                        self.check(self.report("flat", "--by", "module", kind),
                                   true_totals(calls, module_of), seed % 2 == 0)
        self.assertGreater(bounds, 0)

    def test_totals_without_what_is_blocked(self):
        for seed in range(8):
            calls = random_run(seed)
            running = [call for call in calls if module_of(call[0][-1]) != "m2.so"]
            with self.subTest(seed=seed):
                self.check(self.report("flat", "--blocked-module", "m2.so", "--blocked", "exclude",
                                       self.write("a", as_callgrind(calls, True))),
                           true_totals(running), False)

    def test_edges_without_recursion_are_those_of_the_chains(self):
        for seed in range(0, 8, 2):
            calls = random_run(seed)
            self.write("chains", "".join(f"{';'.join(chain)} {own}\n" for chain, own in calls))
            self.write("edges", as_callgrind(calls, False))
            for view in "callers", "callees":
                edges, chains = (self.report(view, "--symbol", calls[1][0][-1], name)
                                 for name in ("edges", "chains"))
                self.assertEqual(column(edges, "total"), column(chains, "total"))


class Questions(Case):
    def test_what_needs_chains_is_refused(self):
        for args in (["--report", "tree"], ["--export", "svg"], ["--export", "folded"],
                     ["--export", "pprof", "-o", "out"], ["--report", "flat", "--focus", "dip"],
                     ["--report", "flat", "--hide", "dip"], ["--report", "flat", "--own"],
                     ["--report", "callers", "--by", "line"]):
            with self.subTest(args=args):
                self.refused(*args, VALGRIND, saying="no call chains")

    def test_lines_have_self_but_no_total(self):
        rows = self.report("flat", "--by", "line", VALGRIND)["rows"]
        self.assertEqual([rows[0][field] for field in ("name", "self", "total", "calls")],
                         ["weave loom.c:10", 100, None, None])

    def test_a_cycle_without_marks_is_a_bound_everywhere(self):
        self.assertEqual(column(self.report("flat", XDEBUG), "total_is_bound"),
                         {"even": 1, "odd": 1})
        for args in ["--report", "flat"], ["--report", "callers", "--symbol", "odd"], \
                ["--export", "dot"]:
            self.assertIn("at most", self.run_profnav(*args, XDEBUG).out)
        self.assertIn("upper bounds",
                      self.run_profnav("--report", "annotate", "--symbol", "even", XDEBUG).out)

    def test_blocked_built_ins_can_be_left_out(self):
        rows = self.report("flat", "--blocked", "exclude", CPROFILE)["rows"]
        self.assertEqual({row["name"]: (row["total"], row["total_is_bound"]) for row in rows},
                         {"main": (1, True), "run:4": (0.875, True), "run:9": (0.375, True),
                          "loads": (0.25, False)})

    def test_columns_give_the_cost_of_a_call(self):
        flat = self.report("flat", "--column", "Ir per calls", VALGRIND)["rows"][0]
        self.assertEqual((flat["name"], flat["calls"], flat["columns"]),
                         ("weave", 6, {"Ir per calls": 20}))
        edge = self.report("callees", "--symbol", "main", "--column", "Ir per calls", VALGRIND)
        self.assertEqual(edge["rows"][1]["columns"], {"Ir per calls": 20})

    def test_a_function_is_not_called_again_when_it_goes_on_in_its_part(self):
        self.write("a", "events: Ir\nfn=main\ncfn=f\ncalls=10 1\n1 30\n"
                        "fn=f\n1 10\ncfn=f.part.0\ncalls=4 1\n1 20\nfn=f.part.0\n1 20\n")
        row = self.report("flat", "a")["rows"][0]
        self.assertEqual((row["name"], row["total"], row["calls"]), ("f", 30, 10))

    def test_a_module_has_direct_callers(self):
        rows = self.report("callers", "--module", "libc.so.6", VALGRIND)["rows"]
        self.assertEqual([(row["name"], row["total"], row["calls"]) for row in rows],
                         [("main", 40, 2)])

    def test_annotate_puts_calls_on_their_lines(self):
        report = self.report("annotate", "--symbol", "main", VALGRIND)
        self.assertEqual(column(report, "total", "line"), {20: 5, 21: 160, 22: 40, 24: 7})

    def test_annotate_leaves_out_of_calls_what_a_filter_does(self):
        text = self.run_profnav("--report", "annotate", "--symbol", "run:9", "--blocked", "exclude",
                                CPROFILE).out
        self.assertIn("calls loads", text)
        self.assertNotIn("sleep", text)

    def test_annotate_doubts_a_source_that_is_newer_than_the_capture(self):
        self.write("a.c", "int f;\n")
        capture = self.write("a", "events: Ir\nfl=a.c\nfn=f\n1 5\n")
        self.assertNotIn("newer", self.run_profnav("--report", "annotate", "a").out)
        os.utime(capture, (1, 1))
        self.assertIn("a.c is newer than the capture",
                      self.run_profnav("--report", "annotate", "a").out)

    def test_a_comparison_pairs_namesakes_that_have_moved(self):
        stats = marshal.loads(CPROFILE.read_bytes())

        def moved(key):
            return key[0], key[1] and key[1] + 7, key[2]

        self.write("new", marshal.dumps({
            moved(key): (*entry[:3], entry[3] + 1, {moved(k): v for k, v in entry[4].items()})
            for key, entry in stats.items()}))
        self.assertEqual(column(self.report("flat", "new", "--base", CPROFILE), "total_change"),
                         dict.fromkeys(["main", "run:11", "run:16", "loads", SLEEP], 1))

    def test_dot_has_only_recorded_edges(self):
        dot = self.run_profnav("--export", "dot", VALGRIND).out
        self.assertEqual(dot.count(" -> "), 5)
        self.assertIn('label=" 160\\n1 call"', dot)
        self.assertNotIn("dashed", dot)
