"""What each reader says of a sample besides its stack: its thread, process and labels."""

from harness import Case, column

RUN = "totk-prof 1\nbase 400000\nmodule 400000 3000 game.exe\n"
A, B, C = "game.exe!+0x10", "game.exe!+0x20", "game.exe!+0x30"


class LabelCase(Case):
    def threads(self, *args):
        """Self weights by thread id and name."""
        rows = self.report("threads", *args)["rows"]
        return {(row["tid"], row["name"]): row["self"] for row in rows if row["self"]}


class Totk(LabelCase):
    def run_with(self, lines):
        return self.write("game.prof", RUN + lines)

    def warnings(self, path):
        return "".join(w for w in self.report("flat", path)["warnings"] if "cut short" in w)

    def test_trip_and_rip_lines_are_the_same_samples(self):
        path = self.run_with("samples 9\ntrip 1 400010 2\nrip 400010 5\nrip 400020 4\n"
                             "trip 2 400010 3\ntrip 2 400020 4\ntname 2 GPU submit\ntname 1 io\n"
                             "tname 1\n")
        self.assertEqual(self.selves("--strict", path), {A: 5, B: 4})
        self.assertEqual(self.threads(path), {(1, "io"): 2, (2, "GPU submit"): 7})
        self.assertEqual(self.selves("--thread", "GPU", path), {A: 3, B: 4})

    def test_either_list_of_leaves_may_be_cut(self):
        path = self.run_with("samples 16\nrip 400010 5\nrip 400020 4\n"
                             "trip 1 400010 2\ntrip 2 400030 7\n")
        self.assertEqual(self.selves("--strict", path), {A: 5, B: 4, C: 7})
        self.assertEqual(self.selves("--thread", "1", path), {A: 2})

    def test_leaves_that_neither_list_has_are_damage(self):
        for lines in "trip 1 400010 2\n", "trip 1 400010 2\nrip 400010 2\n":
            self.assertIn("add up to 2 of 9", self.warnings(self.run_with("samples 9\n" + lines)))
        self.assertEqual(self.warnings(self.run_with("samples 9\ndropped 7\ntrip 1 400010 2\n")), "")

    def test_a_trip_line_that_is_cut_is_skipped(self):
        whole = "samples 25\nrip 400010 25\ntrip 1 400010 2\ntrip 2 400010 23"
        self.assertEqual(self.selves("--strict", "--thread", "2", self.run_with(whole)), {A: 23})
        path = self.run_with(whole[:-1])
        self.assertIn("cut short in this line", self.warnings(path))
        self.assertEqual(self.selves(path), {A: 25})

    def test_all_samples_belong_to_the_only_thread(self):
        path = self.run_with("samples 5\nthread 7 5 5\nthread 8 0 0\nrip 400010 5\n"
                             "trip 7 400010 2\nstack 5 400010 400021\n")
        self.assertEqual(self.selves("--thread", "7", path), {A: 5})
        self.assertEqual(sum(self.folded("--thread", "7", path).values()), 5)

    def test_the_two_lists_together_may_overflow(self):
        most = 2**63 - 1
        self.refused("--report", "flat", self.run_with(f"rip 400010 {most}\ntrip 1 400020 1\n"),
                     saying="overflows")
