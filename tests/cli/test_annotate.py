"""--report annotate."""

import os
import random
import re
import struct
from collections import Counter

from binaries import SOURCE, Compiled, capture, line_of, pe_file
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

    def check_totals(self, *args):
        """No row has more than its function."""
        flat = {(r["name"], r["module"]): r for r in self.report("flat", *args)["rows"]}
        for row in self.report("annotate", "--top", "0", *args)["rows"]:
            function = flat[row["name"], row["module"]]
            self.assertLessEqual(row["total"], max(function["total"], function["self"]), args)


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
                     [*DUMP, "--metric", "wall", "--range", ":40ms"], [*DEMO, "--own"]):
            self.check_sums(*args)
            self.check_totals(*args)

    def test_without_a_symbol_it_takes_the_hottest(self):
        hottest = [row["name"] for row in self.report("flat", *DEMO, "--top", "3")["rows"]]
        report = self.report("annotate", *DEMO, "--top", "3")
        self.assertEqual(list(column(report, "self")), hottest)
        rows = self.report("annotate", *DEMO, "--module", "demo.exe")["rows"]
        self.assertEqual({row["module"] for row in rows}, {"demo.exe"})

    def test_an_address_stands_for_its_function(self):
        report = self.report("annotate", *DEMO, "--by", "address", "--symbol", "ntdll.dll!+0xebe4")
        self.assertEqual(list(column(report, "self")), ["[ntdll.dll]"])


class Totals(Case):
    """On chains of (function, line), outermost first."""

    def written(self, name, chains):
        return self.write(name, "".join(
            ";".join(f"{function} (a.py:{line})" for function, line in chain) + f" {weight}\n"
            for chain, weight in chains))

    def random_chains(self, seed):
        rng = random.Random(seed)
        return [([(rng.choice("fgh"), rng.randint(1, 4)) for _ in range(rng.randint(1, 7))],
                 rng.randint(1, 9)) for _ in range(60)]

    def counted(self, chains, keys_of):
        counts = Counter()
        for chain, weight in chains:
            counts.update(dict.fromkeys(keys_of(chain), weight))
        return counts

    def test_a_chain_counts_once_for_each_line_that_it_holds(self):
        for seed in range(4):
            now, base = self.random_chains(seed), self.random_chains(-seed - 1)
            rows = self.report("annotate", self.written("now", now), "--top", "0",
                               "--base", self.written("base", base))["rows"]
            for field, chains in ("total", now), ("base_total", base):
                self.assertEqual({(r["name"], r["line"]): r[field] for r in rows if r[field]},
                                 self.counted(chains, set))

    def test_callees_count_once_too_and_pass_through_what_is_hidden(self):
        chains = self.random_chains(7)
        for hidden in "nothing", "h":
            def calls(chain):
                shown = [frame for frame in chain if frame[0] != hidden]
                return {(line, callee) for (name, line), (callee, _) in zip(shown, shown[1:])
                        if name == "f"}
            text = self.run_profnav("--report", "annotate", self.written("now", chains),
                                    "--symbol", "f", "--hide", f"^{hidden}$").out
            listed = {(int(line), callee): int(weight)
                      for line, below in re.findall(r"a\.py:(\d)\n((?:.*->.*\n)*)", text)
                      for weight, callee in re.findall(r"(\d+) +-> calls (\w)", below)}
            self.assertEqual(listed, self.counted(chains, calls))

    def test_small_callees_are_counted_but_not_listed(self):
        chains = [([("f", 1), (f"g{i}", 1)], 1) for i in range(200)] + [([("f", 2), ("h", 1)], 1)]
        text = self.run_profnav("--report", "annotate", self.written("a", chains), "--symbol=f").out
        self.assertEqual(text.count("-> calls g"), 3)
        self.assertIn("and 197 more", text)
        self.assertNotIn("calls h", text)

    def test_without_chains_the_total_is_unknown(self):
        rows = self.report("annotate", self.write("a.prof", "totk-prof 1\nrip 10 5\n"))["rows"]
        self.assertEqual([(row["self"], row["total"]) for row in rows], [(5, None)])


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

    def code(self, symbol, *args):
        return [row["text"] for row in self.rows(symbol, *args) if row["kind"] == "code"]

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
        gaps = [int(row["text"].split()[1]) for row in rows if row["kind"] == "gap"]
        self.assertEqual((rows[1]["kind"], rows[-1]["kind"]), ("gap", "gap"))
        self.assertEqual(sum(gaps) + len(self.code("inner")), len(self.code("work")))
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

    def test_a_line_has_what_it_calls_and_inlines(self):
        rows = self.rows("work", "--listing", "source")
        self.assertEqual({row["line"]: (row["self"], row["total"]) for row in rows if row["total"]},
                         {line_of("at_work"): (5, 5), line_of("middle(n)"): (0, 3),
                          line_of("hidden();"): (1, 3)})
        text = self.run_profnav("--report=annotate", *self.files, "--symbol=work",
                                "--listing=source").out
        self.assertRegex(text, r"middle\(n\);\n +27\.3% +3 +-> inlines middle\n"
                               r".*hidden\(\);\n +18\.2% +2 +-> calls hidden\n")

    def test_an_indirect_call_has_its_callees(self):
        self.need_capstone()
        at = self.compile("prog", source="""void a(void) {} void b(void) {} void (*f)(void);
            int main(void) { f(); __asm__ volatile("after: nop"); }""")
        capture = self.profile({(at["a"], at["after"]): 1, (at["b"], at["after"]): 3})
        text = self.run_profnav("--report=annotate", capture, "prog", "--symbol=main").out
        self.assertRegex(text, r"100% +4 +\w+:  call .*\n +75.0% +3 +-> calls b\n"
                               r".* 1 +-> calls a\n")

    def test_att_syntax(self):
        self.need_capstone()
        for args in ["--syntax", "att"], ["--config", self.write("rc", "set syntax att\n")]:
            code = "\n".join(self.code("work", *args))
            self.assertRegex(code, r"callq? +0x\w+ <hidden>")
            self.assertIn("(%rip)", code)
        self.assertIn("[rip + ", "".join(self.code("work")))

    def test_calls_through_the_got_are_named(self):
        self.need_capstone()
        source = """int puts(const char *); void own(void) {}
            int main(void) { puts(""); __asm__ volatile("call *own@GOTPCREL(%rip)"); }"""
        for flags in ["-pie"], ["-no-pie"], ["-Wl,-z,now"]:
            at = self.compile("prog", "-fno-plt", "-Wl,--no-relax", "-Wa,-mrelax-relocations=no",
                              *flags, source=source)
            self.files = self.profile({at["main"] & 0xFFFFF: 1}), "prog"
            for syntax in "intel", "att":
                names = re.findall(r"(?m)^call.*rip.* <(.*)>$",
                                   "\n".join(self.code("main", "--syntax", syntax)))
                self.assertEqual(names, ["puts@got", "own@got"], flags)

    def test_calls_through_a_table_of_imports_are_named(self):
        self.need_capstone()
        self.write("k.def", "LIBRARY k.dll\nEXPORTS\nFirst\nSecond\n")
        self.write("a.c", """__declspec(dllimport) int First(void), Second(void);
            __declspec(dllexport) int Api(void) { return Second() * First(); }""")
        self.tool("llvm-dlltool", "-m", "i386:x86-64", "-d", "k.def", "-l", "k.lib")
        self.tool("clang", "--target=x86_64-windows-msvc", "-O1", "-c", "a.c", "-o", "a.obj")
        self.tool("lld-link", "/dll", "/noentry", "/nodefaultlib", "a.obj", "k.lib", "/out:a.dll")
        self.files = self.profile({0x1000: 1}, "a.dll", size=0x4000), "a.dll"
        self.assertEqual(re.findall("<(.*?)>", "".join(self.code("Api"))),
                         ["Second@iat", "First@iat"])

    def kinds(self, *files):
        rows = self.report("annotate", *files, "--top", "1", "--listing", "code")["rows"]
        return [row["text"] if row["kind"] == "gap" else row["kind"] for row in rows]

    def test_instructions_of_unknown_bounds_are_set_apart(self):
        self.need_capstone()
        self.write("a.dll", pe_file(b"\x90" * 0x200, []))
        capture = self.profile({0x1100: 1, 0x1101: 1, 0x1108: 1}, "a.dll")
        self.write("p.prof", capture.read_text().replace("base 7f", "base 6f"))  # a library
        unknown = "... the function's bounds are unknown"
        self.assertEqual(self.kinds("p.prof", "a.dll"),
                         [unknown, "code", "code", "...", "code", unknown])

    def test_a_function_that_is_too_large_says_so(self):
        self.need_capstone()
        at = self.compile("prog", source="""int main(void) {} __asm__(".text; .type f, @function;"
            "f: .fill 5 << 20, 1, 0x90; .size f, . - f");""")
        self.assertEqual(self.kinds(self.profile({at["f"] + 1: 1}), "prog"),
                         ["heading", "code", "code", "... the function is too large to list whole"])

    def test_a_stripped_function_is_whole_and_names_its_targets(self):
        self.need_capstone()
        count, work, hidden = len(self.code("work")), self.at["work"], self.at["hidden"]
        self.tool("strip", "prog")
        rows = self.rows(f"sub_{work:x}")
        self.assertEqual([row["kind"] for row in rows], ["heading"] + ["code"] * count)
        self.assertIn(f"<sub_{hidden:x}>", "".join(row["text"] for row in rows))
        names = self.write("n.csv", f"prog!sub_{hidden:x},found\nputs@plt,say\n")
        code = "".join(self.code(f"sub_{work:x}", "--names", names))
        self.assertEqual(re.findall("<(.*?)>", code), ["found", "say"])

    def test_a_cold_part_keeps_its_name(self):
        self.need_capstone()
        at = self.compile("prog", source="""int main(void) {} __asm__(".text;"
            ".type f, @function; f: jmp f.cold + 1; .size f, . - f;"
            ".type f.cold, @function; f.cold: nop; ret; .size f.cold, . - f.cold");""")
        self.files = self.profile({at["f"]: 2, at["f.cold"]: 1}), "prog"
        self.assertRegex("\n".join(row["text"] for row in self.rows("f")),
                         r"jmp .* <f\.cold\+0x1>\n.* in prog: f\.cold\nnop\nret$")

    def test_parts_without_samples_are_listed_but_not_those_of_a_namesake(self):
        self.need_capstone()
        parts = """__asm__(".text; .type f, @function; f: jmp f.cold; .size f, . - f;"
            ".type f.cold, @function; f.cold: %s; .size f.cold, . - f.cold");"""
        self.write("other.c", parts % "std")
        self.compile("prog", "other.c", source='int main(void) {} __asm__(".globl f");'
                     + parts % "cld")
        start = int(re.search(r"(\w+) T f\n", self.tool("nm", "prog"))[1], 16)
        for sampled, listed in (start, ["jmp", "cld"]), (start + 2, ["cld", "jmp"]):
            self.files = self.profile({sampled: 1}), "prog"
            self.assertEqual([text.split()[0] for text in self.code("f")], listed)

    def test_code_that_the_file_lacks_is_marked(self):
        self.need_capstone()
        image = bytearray((self.folder / "prog").read_bytes())
        for at in range(64, 64 + 56 * image[56], 56):
            kind, flags, _, address = struct.unpack_from("<IIQQ", image, at)
            if kind == 1 and flags & 1:  # the segment of code now ends after at_work
                struct.pack_into("<Q", image, at + 32, self.at["at_work"] + 1 - address)
        self.write("prog", bytes(image))
        self.assertEqual(self.kinds(self.profile({self.at["at_work"]: 1}), "prog")[-2:],
                         ["code", "... the file lacks the rest of the code"])

    def test_targets_have_the_names_that_a_map_gives(self):
        self.need_capstone()
        self.write("prog.nm", self.tool("sh", "-c", "nm -n prog | grep -v ' t a[tf]'"))
        self.tool("strip", "prog")
        self.assertIn("<hidden>", "".join(self.code("work", "prog.nm")))

    def test_stubs_as_mold_writes_them_are_named(self):
        self.need_capstone()
        stub = int(re.search(r"0x(\w+) <puts@plt>", "".join(self.code("work")))[1], 16)
        image = bytearray((self.folder / "prog").read_bytes())
        jump = image.index(b"\xff\x25", stub)
        slot = jump + 6 + struct.unpack_from("<i", image, jump + 2)[0]
        image[stub:stub + 16] = bytes.fromhex("f30f1efa 41bb00000000 ff25") + struct.pack(
            "<i", slot - stub - 16)
        self.write("prog", bytes(image))
        self.assertIn("<puts@plt>", "".join(self.code("work")))

    def test_molds_own_names_for_stubs_give_way(self):
        self.need_capstone()
        self.files = self.profile({self.compile("prog", "-fuse-ld=mold")["at_work"]: 1}), "prog"
        self.assertIn("<puts@plt>", "".join(self.code("work")))

    def test_a_relative_operand_has_its_address_and_name(self):
        self.need_capstone()
        self.assertRegex("\n".join(self.code("work")),
                         rf"\[rip \+ 0x\w+\], 0 # {self.at['sink']:#x} <sink>")

    def test_text_names_an_inlined_function_when_it_changes(self):
        self.need_capstone()
        text = self.run_profnav("--report=annotate", *self.files, "--symbol=work",
                                "--listing=code").out
        self.assertRegex(text, r"nop +; inlined inner\n.*; inlined (as above|middle)\n")
        self.assertIn("; inlined as above", text)
        self.assertNotIn("as above", "".join(self.code("work")))

    def test_a_line_reaches_what_its_call_does_not_name(self):
        self.need_capstone()
        at = self.compile("prog", source="""void f(void), g(void); __asm__(".text;"
            ".type f, @function; f: jmp g; .size f, . - f; .type g, @function; g: ret;"
            ".size g, . - g; .type f.cold, @function; f.cold: ret; .size f.cold, . - f.cold");
            int main(void) { f(); __asm__ volatile("after: nop"); }""")
        capture = self.profile({(at["g"], at["after"]): 3, (at["f.cold"], at["after"]): 1})
        for listing in LISTINGS:
            text = self.run_profnav("--report=annotate", capture, "prog", "--symbol=main",
                                    "--listing", listing).out
            self.assertEqual(re.findall("-> (.*)", text), ["reaches g", "calls f"])


def compared(rows):
    """The line, self, base self and change of each row that has weight."""
    return [(r["line"], r["self"], r["base_self"], r["self_change"])
            for r in rows if r["self"] or r["base_self"]]


class TwoBuilds(Compiled):
    WORK, AFTER = line_of("at_work"), line_of("after_hidden")
    MOVED = SOURCE.replace("    middle(n);", "    // one\n    // two\n    middle(n);")
    EDITED = MOVED.replace("// two", "sink = 7;")

    def build(self, folder, weights, *flags, source=SOURCE):
        at = self.compile(f"{folder}/prog", *flags, source=source)
        self.write(f"{folder}/p", capture("prog", dict(zip((at["at_work"], at["after_hidden"]),
                                                           weights))))

    def compare(self, *args, base="old/prog"):
        args = ("new/p", "new/prog", "--base", "old/p", "--base", base, "--normalize=off",
                "--symbol=work", *args)
        self.text = self.run_profnav("--report=annotate", *args).out
        if "without Capstone" in self.text:
            self.skipTest("profnav was built without Capstone")
        return self.report("annotate", *args)["rows"]

    def test_code_of_one_side_has_no_change_and_lines_come_instead(self):
        self.build("old", (5, 2))
        changed = (self.folder / "src/prog.c").stat().st_mtime_ns
        self.build("new", (9, 0), "-O0")
        os.utime(self.folder / "src/prog.c", ns=(changed, changed))
        rows = self.compare("--listing=code")
        self.assertEqual(compared(rows), [(self.WORK, 9, None, None), (self.WORK, None, 5, None),
                                          (self.AFTER, None, 2, None)])
        self.assertEqual([r["text"].split(":")[0] for r in rows if r["kind"] == "heading"],
                         ["current only", "base only"])
        self.assertEqual(compared(self.compare()), [(self.WORK, 9, 5, 4), (self.AFTER, 0, 2, -2)])
        self.assertIn("--listing code shows", self.text)

    def test_one_build_twice_compares_by_instruction(self):
        self.build("old", (5, 2))
        self.build("new", (9, 1))
        rows = [row for row in self.compare(base="new/prog") if row["kind"] == "code"]
        self.assertEqual(compared(rows), [(self.WORK, 9, 5, 4), (self.AFTER, 1, 2, -1)])

    def test_the_same_code_pairs_lines_that_moved(self):
        self.build("old", (5, 2))
        self.build("new", (9, 1), source=self.MOVED)
        self.assertEqual(compared(self.compare("--listing=source")),
                         [(self.WORK, 9, 5, 4), (self.AFTER + 2, 1, 2, -1)])

    def test_an_edit_leaves_the_base_apart_and_without_the_new_text(self):
        self.build("old", (5, 2))
        self.build("new", (9, 1), source=self.EDITED)
        for listing in "both", "source":
            rows = self.compare("--listing", listing)
            self.assertEqual(compared(rows),
                             [(self.WORK, 9, None, None), (self.AFTER + 2, 1, None, None),
                              (self.WORK, None, 5, None), (self.AFTER, None, 2, None)])
            self.assertIn("lines cannot be paired", self.text)
            self.assertNotIn("__asm__", self.text.split("base only")[1])

    def test_each_sides_own_source_is_aligned(self):
        self.build("old", (5, 2), f"-fdebug-prefix-map={self.folder}={self.folder}/old")
        os.renames(self.folder / "src", self.folder / "old/src")
        self.build("new", (9, 1), source=self.EDITED.replace("at_work: nop", "at_work: cld"))
        rows = self.compare()
        self.assertEqual(compared(rows), [(self.WORK, 9, None, None), (self.AFTER + 2, 1, 2, -1),
                                          (self.WORK, None, 5, None)])
        self.assertIn("at_work: nop", self.text.split("base only")[1])


class TwoScripts(Case):
    def compare(self, now, base):
        for name, lines in ("now", now), ("base", base):
            self.write(name, "".join(f"f (a.py:{line}) {n}\n" for line, n in lines.items()))
        return compared(self.report("annotate", "now", "--base=base", "--normalize=off")["rows"])

    def test_source_older_than_both_captures_is_the_same(self):
        source = self.write("a.py", "def f():\n    a\n    b\n")
        self.assertEqual(self.compare({2: 4}, {3: 1}), [(2, 4, 0, 4), (3, 0, 1, -1)])
        self.assertNotIn("paired", self.run_profnav("--report=annotate", "now", "--base=base").out)
        os.utime(source, (2 ** 32, 2 ** 32))
        self.assertIn("paired by number",
                      self.run_profnav("--report=annotate", "now", "--base=base").out)

    def test_without_source_lines_pair_by_number_unless_they_seem_to_have_moved(self):
        self.assertEqual(self.compare({12: 400, 13: 1, 15: 6}, {2: 1, 5: 2}),
                         [(12, 400, 1, 399), (13, 1, 0, 1), (15, 6, 2, 4)])
        self.assertEqual(self.compare({2: 4, 6: 6}, {2: 1, 5: 2}),
                         [(2, 4, 1, 3), (5, 0, 2, -2), (6, 6, 0, 6)])
