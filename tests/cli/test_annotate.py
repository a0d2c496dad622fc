"""--report annotate."""

import os

from binaries import Compiled, capture, line_of
from harness import DEMO, DUMP, TOTK, Case, column

LISTINGS = ("both", "source", "code")


class Sums:
    def check_sums(self, *args):
        """In each listing, the rows of every function add up to its row in the flat report."""
        flat = self.report("flat", *args)
        for listing in LISTINGS:
            report = self.report("annotate", "--top", "0", "--listing", listing, *args)
            for field in {"self", "base_self"} & set(flat["rows"][0]):
                self.assertEqual(column(report, field), column(flat, field), (listing, args))


class WithoutCode(Sums, Case):
    def test_hot_addresses_are_listed(self):
        rows = self.report("annotate", *DEMO, "--symbol", "rt_anim_blend", "--top", "1")["rows"]
        self.assertEqual(sum(row["self"] for row in rows), 554)
        self.assertTrue(all(row["text"].startswith("rt_anim_blend+0x") for row in rows))
        self.assertEqual(sorted(rows, key=lambda row: int(row["address"], 16)), rows)

    def test_rows_add_up_under_every_filter(self):
        base = ("--base", TOTK / "chains-after.prof", "--base", TOTK / "demo-after.map")
        for args in ([*DEMO, "--raw"], [*DEMO, "--hide", "@ntdll|kernelbase"],
                     [*DEMO, "--hide", "."], [*DEMO, *base, "--normalize"],
                     [*DEMO, "--focus", "rt_frame", "--blocked", "exclude"],
                     [*DUMP, "--metric", "wall", "--range", ":40ms"]):
            self.check_sums(*args)

    def test_without_a_symbol_it_takes_the_hottest(self):
        hottest = [row["name"] for row in self.report("flat", *DEMO, "--top", "3")["rows"]]
        report = self.report("annotate", *DEMO, "--top", "3")
        self.assertEqual(list(column(report, "self")), hottest)
        rows = self.report("annotate", *DEMO, "--module", "demo.exe")["rows"]
        self.assertEqual({row["module"] for row in rows}, {"demo.exe"})

    def test_an_address_stands_for_its_function(self):
        report = self.report("annotate", *DEMO, "--by", "address", "--symbol", "ntdll.dll!+0xebe4")
        self.assertEqual(list(column(report, "self")), ["[ntdll.dll]"])


class WithCode(Sums, Compiled):
    def setUp(self):
        super().setUp()
        self.at = at = self.compile("prog")
        self.files = self.profile({
            (at["at_work"], at["after_work"]): 5,
            (at["at_inner"], at["after_work"]): 3,
            (at["at_hidden"], at["after_hidden"], at["after_work"]): 2,
            (at["after_hidden"] - 2, at["after_work"]): 1,
        }), "prog"

    def rows(self, symbol, *args):
        return self.report("annotate", *self.files, "--symbol", symbol, *args)["rows"]

    def hot(self, symbol, *args):
        rows = self.rows(symbol, *args)
        return [(row["line"], row["text"].split()[-1], row["self"]) for row in rows if row["self"]]

    def need_capstone(self):
        if "without Capstone" in self.run_profnav("--report", "annotate", *self.files).out:
            self.skipTest("profnav was built without Capstone")

    def test_rows_add_up(self):
        for args in ([], ["--no-inline"], ["--hide", "inner"], ["--hide", "hidden|work"]):
            self.check_sums(*self.files, *args)

    def test_a_file_stands_for_its_functions(self):
        self.assertEqual({row["name"] for row in self.rows("prog.c$", "--by", "file")},
                         {"work", "inner", "hidden"})

    def test_instructions_follow_their_source_lines(self):
        self.need_capstone()
        self.assertEqual(self.hot("work"),
                         [(line_of("at_work"), "nop", 5), (line_of("hidden();"), "<hidden>", 1)])
        texts = [row["text"].strip() for row in self.rows("work")]
        self.assertRegex(texts[texts.index('puts("done");') + 2], "^call +0x.* <puts@plt>$")
        self.assertIn("; inlined inner", "".join(texts))
        self.assertNotIn("source", {row["kind"] for row in self.rows("work", "--listing", "code")})

    def test_a_hidden_callee_weighs_on_the_call(self):
        self.need_capstone()
        self.assertIn((line_of("hidden();"), "<hidden>", 3), self.hot("work", "--hide", "hidden"))

    def test_an_inlined_function_shows_only_its_own_instructions(self):
        self.need_capstone()
        rows = self.rows("inner", "--listing", "code")
        self.assertEqual(rows[0]["text"], "inlined into work")
        self.assertEqual({row["line"] for row in rows if row["kind"] == "code"},
                         {line_of("at_inner"), line_of("sink = n")})

    def test_source_is_escaped_and_found_where_it_moved(self):
        args = "--report", "annotate", *self.files, "--symbol", "inner", "--listing", "source"
        text = self.run_profnav(*args).out
        self.assertRegex(text, r"100% +3 +5\| {9}__asm__")
        self.assertIn("/* \\x1b[31m */", text)
        os.renames(self.folder / "src", self.folder / "moved/src")
        self.write("src/other", "")
        os.mkfifo(self.folder / "src/prog.c")
        self.assertIn("prog.c was not found", self.run_profnav(*args).out)
        self.assertEqual(self.hot("inner", "--listing", "source"), [(5, "prog.c:5", 3)])
        self.assertIn("__asm__", self.run_profnav(*args, "--source", "moved").out)

    def test_a_map_names_what_a_stripped_program_holds(self):
        self.need_capstone()
        self.write("prog.nm", self.tool("sh", "-c", "nm -n prog | grep -v ' t a[tf]'"))
        self.tool("strip", "prog")
        self.assertEqual([row[1:] for row in self.hot("hidden", "prog.nm")], [("nop", 2)])

    def test_decoding_gets_back_in_step(self):
        self.need_capstone()
        at = self.compile("odd", source="""int main(void) { __asm__ volatile(
            ".byte 0x62,0xf3,0x7d,0x20,0x3f,0x47,0x01,0x00; one: cld;"
            ".byte 0x06,0xb8; two: std; nop; nop; nop; nop"); }""")
        self.files = self.write("o.prof", capture("odd", {at["one"]: 1, at["two"]: 2})), "odd"
        self.assertEqual([row[1:] for row in self.hot("main")], [("cld", 1), ("std", 2)])
