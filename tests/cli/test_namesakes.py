"""Functions that share a name: when they are kept apart, and how one of them is picked."""

import shutil

from harness import Case, column
from wire import Pprof, message

CARTS = """main (shop.py:1);__init__ (cart.py:3) 4
main (shop.py:1);__init__ (cart.py:5) 2
main (shop.py:1);buy (shop.py:9);__init__ (till.py:3) 5
"""


def defined(*functions):
    """A pprof profile with a sample in each (name, file, first line, weight)."""
    p = Pprof()
    for ident, (name, file, start, weight) in enumerate(functions, 1):
        p.add(5, message(ident, p.string(name), None, p.string(file), start))
        p.location(ident, (ident, start + 1))
        p.sample([ident], weight)
    return p.encode()


class Namesakes(Case):
    def rows(self, *args):
        return {row["unique_name"] or row["name"]: (row.get("base_self"), row["self"])
                for row in self.report("flat", *args)["rows"]}

    def compared(self, base, current):
        return self.rows(self.write("new", defined(*current)),
                         "--base", self.write("old", defined(*base)))

    def test_the_file_is_part_of_a_function_and_the_line_is_not(self):
        rows = self.report("flat", self.write("f", CARTS))["rows"]
        self.assertEqual([(r["name"], r["file"], r["unique_name"], r["self"]) for r in rows[:3]], [
            ("__init__", "cart.py", "__init__ (cart.py)", 6),
            ("__init__", "till.py", "__init__ (till.py)", 5), ("buy", "shop.py", None, 0)])
        self.assertIn("__init__ (till.py)", self.run_profnav("--report", "flat", "f").out)

    def test_a_bare_name_selects_all_and_a_unique_name_one(self):
        self.write("f", CARTS)
        for pattern, total in ("^__init__$", 11), (r"^__init__ \(till\.py\)$", 5), ("till", 0):
            self.assertEqual(self.report("flat", "f", "--focus", pattern)["total"], total)
        for symbol, callers in ("__init__", {"main": 6}), ("__init__ (till.py)", {"buy": 5}):
            self.assertEqual(column(self.report("callers", "f", "--symbol", symbol), "total"),
                             callers)

    def test_as_much_of_the_path_is_shown_as_tells_them_apart(self):
        self.write("f", "f (/app/a/x.py:3) 1\nf (/app/b/x.py:3) 2\n")
        self.assertEqual(self.rows("f"), {"f (a/x.py)": (None, 1), "f (b/x.py)": (None, 2)})
        self.assertEqual(self.rows("f", "--by", "line"),
                         {"f x.py:3 (a/x.py)": (None, 1), "f x.py:3 (b/x.py)": (None, 2)})

    def test_folded_exports_hold_bare_names(self):
        self.assertEqual(self.folded(self.write("f", CARTS)),
                         {"main;__init__": 6, "main;buy;__init__": 5})

    def test_a_function_that_moved_compares_with_itself(self):
        self.assertEqual(self.compared([("f", "old.c", 3, 1)], [("f", "new.c", 9, 2)]),
                         {"f": (1, 2)})

    def test_namesakes_compare_though_the_tree_is_elsewhere(self):
        self.assertEqual(self.compared([("f", "/v1/a.c", 3, 1), ("f", "/v1/b.c", 3, 2)],
                                       [("f", "/v2/a.c", 5, 3), ("f", "/v2/b.c", 3, 4)]),
                         {"f (a.c)": (1, 3), "f (b.c)": (2, 4)})

    def test_namesakes_in_one_file(self):
        base = [("f", "a.js", 3, 1), ("f", "a.js", 20, 2)]
        for current, rows in [
            ([("f", "a.js", 20, 4)], {"f (a.js:3)": (1, 0), "f (a.js:20)": (2, 4)}),
            ([("f", "a.js", 5, 3), ("f", "a.js", 22, 4)],
             {"f (a.js:5)": (1, 3), "f (a.js:22)": (2, 4)}),
            ([("f", "a.js", 3, 3), ("f", "a.js", 21, 4)],
             {"f (a.js:3)": (1, 3), "f (a.js:21)": (2, 4)}),
            ([("f", "a.js", 20, 3), ("f", "a.js", 37, 4)],
             {"f (a.js:20)": (1, 3), "f (a.js:37)": (2, 4)}),
            ([("f", "a.js", 22, 4)], {"f": (3, 4)}),
            ([("f", "", 0, 4)], {"f": (3, 4)}),
        ]:
            self.assertEqual(self.compared(base, current), rows)

    def test_a_pprof_export_keeps_them_apart(self):
        self.write("p", defined(("f", "a.js", 3, 1), ("f", "a.js", 20, 2), ("f", "b.js", 3, 4)))
        self.run_profnav("p", "--export", "pprof", "-o", "again")
        self.assertEqual(self.rows("again"), self.rows("p"))
        self.assertEqual(len(self.rows("p")), 3)

    def test_two_symbols_of_one_name(self):
        self.write("run.prof", "totk-prof 1\nbase 400000\nmodule 400000 9000 app.exe\n"
                               "rip 401004 3\nrip 402004 5\n")
        self.write("app.map", "0000000000401000 t init\n0000000000402000 t init\n"
                              "0000000000403000 T main\n")
        self.assertEqual(self.rows("run.prof", "app.map"),
                         {"init (0x401000)": (None, 3), "init (0x402000)": (None, 5)})

        shutil.copy(self.folder / "app.map", self.folder / "app.old.map")
        self.assertEqual(self.rows("run.prof", "app.map", "--base=run.prof", "--base=app.map"),
                         {"init (0x401000)": (3, 3), "init (0x402000)": (5, 5)})
        # Another build may have linked them in another order.
        self.assertEqual(self.rows("run.prof", "app.map", "--base", "run.prof",
                                   "--base", "app.old.map"), {"init": (8, 8)})

    def test_perf_script_tells_two_symbols_apart_wherever_they_were_loaded(self):
        self.write("f", "".join(f"app 1 1.0: {weight} cycles:\n\t{place} (/app)\n\n"
                                for weight, place in [(1, "55001104 init+0x4"),
                                                      (2, "66007108 init+0x8"),
                                                      (4, "55001204 init+0x4")]))
        self.assertEqual(sorted(self.rows("f").values()), [(None, 3), (None, 4)])
