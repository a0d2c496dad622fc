"""Which function an address of machine code is: scopes, statics, clones, and two builds."""

from binaries import Compiled
from harness import Case, column

PRELUDE = """#define ALWAYS inline __attribute__((always_inline))
#define NEVER __attribute__((noinline))
#define AT(label) __asm__ volatile(#label "_%=: nop" ::)
"""


class Built(Compiled):
    def rows(self, at, weights, *args):
        """Gives each copy of a label its weight, and returns self by the name on the screen."""
        chains = {address: weights[label.rpartition("_")[0]] for label, address in at.items()
                  if label.rpartition("_")[0] in weights}
        report = self.report("flat", self.profile(chains), "prog", "--strict", *args)
        return {row["unique_name"] or row["name"]: row["self"]
                for row in report["rows"] if row["self"]}


class Scopes(Built):
    def build(self, source, *flags):
        return self.compile("prog", *flags, compiler="g++", source=PRELUDE + source)

    def test_inlined_functions_have_their_scopes(self):
        at = self.build("""namespace a { namespace { struct P { struct Q; };
            struct P::Q { ALWAYS void step() { AT(q); } }; }
            static ALWAYS void step() { AT(s); }
            extern "C" ALWAYS void plain() { AT(c); }
            template <class F> ALWAYS void each(F f) { AT(e); f(); } }
            int main() { a::P::Q().step(); a::step(); a::plain(); a::each([] { }); }""")
        weights = {"q": 1, "s": 2, "c": 3, "e": 4}
        self.assertEqual(self.rows(at, weights), {
            "a::(anonymous namespace)::P::Q::step": 1, "a::step": 2, "plain": 3,
            "a::each<main()::<lambda()> >": 4})
        self.assertEqual(sum(self.rows(at, weights, "--focus", "^step$").values()), 3)

    def test_lambdas_stay_apart_whatever_they_have(self):
        at = self.build("""int main(int n, char **) {
            auto a = [](int m) __attribute__((always_inline)) { AT(a); return m; };
            auto b = [n]() __attribute__((always_inline)) { AT(b); return n; };
            auto c = []() __attribute__((always_inline)) { AT(c); };
            auto d = []() __attribute__((always_inline)) { AT(d); };
            c(); d(); return a(n) + b(); }""")
        rows = self.rows(at, {"a": 1, "b": 2, "c": 4, "d": 8})
        self.assertEqual(sorted(rows.values()), [1, 2, 4, 8])
        self.assertRegex(min(rows, key=rows.get), r"^main::{lambda}::operator\(\) \(prog.c:5\b")

    def test_the_inlined_and_called_copies_are_one_row(self):
        at = self.build("""static ALWAYS void twice(int) { AT(t); }
            void (*volatile keep)(int) = twice;
            int main() { twice(1); }""")
        self.assertEqual(self.rows(at, {"t": 1}), {"twice(int)": 2})

    def test_a_rule_for_the_bare_name_still_applies(self):
        at = self.build("""namespace { struct S { ALWAYS void read() { AT(r); } }; }
            int main() { S().read(); }""")
        self.write("rc", "category mine name ^read$\n")
        [address] = (address for label, address in at.items() if label.startswith("r_"))
        report = self.report("category", self.profile({address: 1}), "prog", "--config", "rc")
        self.assertEqual(column(report, "self"), {"mine": 1})


class Statics(Built):
    def build(self, kind, *flags, compiler="gcc"):
        self.write("src/both.h", PRELUDE + "static NEVER void shared(void) { AT(in_h); }\n")
        self.write("src/other.c", f"""#include "../src/both.h"
            static {kind} void helper(void) {{ __asm__ volatile("b_1: nop"); }}
            void other(void) {{ helper(); shared(); }}""")
        return self.compile("prog", "src/other.c", *flags, compiler=compiler, source=f"""
            #include "both.h"
            static {kind} void helper(void) {{ __asm__ volatile("a_1: nop"); }}
            void other(void);
            int main(void) {{ helper(); shared(); other(); }}""")

    def test_they_stay_apart_inlined_or_not_and_with_or_without_dwarf(self):
        for kind, flag, compiler in (("NEVER", "-g", "gcc"), ("ALWAYS", "-g", "gcc"),
                                     ("ALWAYS", "-g", "clang"), ("NEVER", "-g0", "gcc")):
            with self.subTest(kind=kind, flag=flag, compiler=compiler):
                at = self.build(kind, flag, compiler=compiler)
                want = {"helper (prog.c)": 1, "helper (other.c)": 2}
                self.assertEqual(self.rows(at, {"a": 1, "b": 2}), want)
                self.run_profnav("p.prof", "prog", "--export", "pprof", "-o", "again")
                self.assertEqual(column(self.report("flat", "again", "--match", "helper"), "self",
                                        key="unique_name"), want)

    def test_link_time_optimisation_leaves_their_names_alone(self):
        at = self.build("NEVER", "-flto", "-flto-partition=max")
        self.assertIn("helper.lto_priv.0", at)
        self.assertEqual(self.rows(at, {"a": 1, "b": 2}),
                         {"helper (prog.c)": 1, "helper (other.c)": 2})

    def test_the_copies_of_one_in_a_header_are_one(self):
        self.build("NEVER", f"-fdebug-prefix-map={self.folder}=./pkg")
        starts = [int(line.split()[0], 16) for line in self.tool("nm", "prog").splitlines()
                  if line.endswith(" shared")]
        rows = self.report("flat", self.profile(dict.fromkeys(starts, 1)), "prog")["rows"]
        self.assertEqual([(row["name"], row["self"]) for row in rows], [("shared", 2)])


class Clones(Case):
    CHAINS = ("main;blur.constprop.0 1\nmain;blur.isra.0.cold 2\nmain;_Z3mixi.part.0 4\n"
              "main;fold 8\nmain;?knead@Dough@@QEAAXH@Z 16\n")

    def total(self, pattern, *args):
        return self.report("flat", self.write("f", self.CHAINS), "--focus", pattern, *args)["total"]

    def test_they_merge_unless_raw(self):
        self.write("f", self.CHAINS)
        self.assertEqual(self.selves("f"),
                         {"blur": 3, "mix(int)": 4, "fold": 8, "Dough::knead(int)": 16})
        self.assertEqual(self.selves("f", "--raw")["blur.isra.0.cold"], 2)

    def test_a_former_name_still_selects_its_function(self):
        for pattern, total in ((r"^blur\.constprop\.0$", 3), ("blur.constprop.0|fold", 11),
                               ("constprop", 3), (r"blur\.isra|fold", 11), ("knead@Dough|fold", 24),
                               (r"^mix\(int\) \[clone \.part\.0\]$", 4),
                               (r"\?knead@Dough", 16)):
            self.assertEqual(self.total(pattern), total, pattern)
        for name, total in (("blur.isra.0.cold", 3), ("mix(int) [clone .part.0]", 4),
                            ("?knead@Dough@@QEAAXH@Z", 16)):
            self.assertEqual(column(self.report("callers", "f", "--symbol", name), "total"),
                             {"main": total})

    def test_a_part_of_a_former_name_does_not_match_by_chance(self):
        self.assertEqual(self.total("old"), 8)

    def test_cold_can_be_a_name_of_its_own(self):
        self.write("f", "check 1\ncheck.cold 2\ncache.cold 4\n")
        self.assertEqual(self.selves("f"), {"check": 3, "cache.cold": 4})
        self.write("run.prof", "totk-prof 1\nbase 400000\nmodule 400000 9000 app.exe\n"
                               "rip 401004 3\nrip 402004 5\n")
        for other, name in ("start", "main"), ("runtime.main", "main.cold"):
            self.write("app.map", f"0000000000401000 t main.cold\n0000000000402000 t {other}\n"
                                  "0000000000403000 T end\n")
            self.assertEqual(self.selves("run.prof", "app.map"), {name: 3, other: 5})

    def test_a_call_of_its_own_part_is_no_recursion(self):
        self.write("f", "f;f.part.0;g 1\nf;f.part.0;f;f.part.0 2\nf.part.0;f.part.0 4\n")
        self.assertEqual(self.folded("f"), {"f;g": 1, "f;f": 6})


class TwoPrograms(Case):
    def capture(self, name, *modules):
        return self.write(name, "".join(
            f"{module} {pid} 1.0: 1 cycles:\n\t1104 work+0x4 (/bin/{module})\n\n"
            for pid, module in enumerate(modules, 1)))

    def test_they_compare_under_the_current_name(self):
        rows = self.report("flat", self.capture("new", "app-v2"),
                           "--base", self.capture("old", "app"))["rows"]
        self.assertEqual([(r["name"], r["module"], r["self"], r["base_self"]) for r in rows],
                         [("work", "app-v2", 1, 1)])

    def test_the_name_of_the_base_still_selects(self):
        both = self.capture("new", "app-v2"), "--base", self.capture("old", "mill")
        self.assertEqual(self.selves(*both, "--focus=@^mill$"), {"work": 1})
        self.assertIn("work", self.run_profnav("--report=callers", *both, "--module=mill",
                                               "--symbol=work").out)

    def test_two_versions_of_a_library_compare(self):
        for name, version in ("new", 1), ("old", 0):
            self.write(name, f"app 1 1.0: 1 cycles:\n\t1104 f+0x4 (/lib/libz.so.1.{version})\n\n")
        rows = self.report("flat", "new", "--base", "old")["rows"]
        self.assertEqual([(r["module"], r["self"], r["base_self"]) for r in rows],
                         [("libz.so.1.1", 1, 1)])

    def test_summed_programs_stay_two(self):
        rows = self.report("flat", self.capture("a", "one"), self.capture("b", "two"))["rows"]
        self.assertEqual(sorted(row["module"] for row in rows), ["one", "two"])


class UnlikeSides(Compiled):
    def test_nothing_is_said_to_change_only_for_its_symbols(self):
        at = self.compile("prog")
        self.compile("plain/prog", "-g0")
        self.compile("bare/prog")
        self.tool("strip", "bare/prog")
        profile = self.profile({at["at_inner"]: 900, at["at_hidden"]: 100})
        for base, saying in ("plain", "inlined frames"), ("bare", "only one side has its symbols"):
            both = profile, "prog", "--base", profile, "--base", f"{base}/prog"
            report = self.report("flat", *both)
            self.assertIn(saying, str(report["warnings"]))
            self.assertEqual({row["significant"] for row in report["rows"]}, {None})
            self.assertIn("cannot tell", self.run_profnav(*both, "--fail-above=1", status=1).err)
        self.run_profnav(profile, "prog", "--base", profile, "--base", "plain/prog", "--no-inline",
                         "--fail-above=1")
