"""The default output of bcc's profile, offcputime and stackcount."""

from harness import FIXTURES, Case, column

BCC = FIXTURES / "formats" / "bcc"
BANNER = "Sampling at 49 Hertz of all threads by user + kernel stack for 5 secs.\n"


def record(*frames, value=1):
    lines = [*frames, "-                loom (70)"]
    return "".join(f"    {line}\n" for line in lines) + f"        {value}\n\n"


class Bcc(Case):
    def test_profile(self):
        self.assertEqual(self.folded(BCC / "cpu.txt"), {
            "main;read;vfs_read;ext4_read": 3,
            "[libc.so.6];Loom::weave(int)": 5,
            "(no stack)": 2,
            "do_idle;default_idle": 20,
        })
        self.assertEqual(self.selves("--by", "module", "--match", "ext4|loom", BCC / "cpu.txt"),
                         {"ext4": 3, "loom": 5})

    def test_the_banner_decides_the_metric_and_what_is_blocked(self):
        for name, metric, unit, total, running in [
            ("cpu.txt", "samples", "count", 30, 10),
            ("offcputime.txt", "time", "microseconds", 1540, 0),
            ("stackcount.txt", "events", "count", 13, 13),
            ("verbose.txt", "samples", "count", 14, 14),
        ]:
            with self.subTest(name):
                report = self.report("threads", BCC / name)
                self.assertEqual([report[key] for key in ("format", "metric", "unit", "total")],
                                 ["bcc", metric, unit, total])
                self.assertEqual(sum(self.selves("--blocked", "exclude", BCC / name).values()),
                                 running)

    def test_what_marks_the_kernel(self):
        for name, weight in ("cpu.txt", 23), ("offcputime.txt", 1540), ("verbose.txt", 6):
            self.assertEqual(column(self.report("category", BCC / name), "self")["kernel"], weight)

    def test_the_commands_of_one_process_can_be_told_apart(self):
        self.assertEqual(column(self.report("threads", BCC / "cpu.txt"), "self", "tid"),
                         {70: 10, 0: 20})
        self.assertEqual(self.selves("--label", "thread=pool (io) 2", BCC / "cpu.txt"),
                         {"Loom::weave(int)": 5})

    def test_stackcount_adds_its_intervals(self):
        self.assertEqual(self.folded(BCC / "stackcount.txt"), {"fsync;submit_bio": 13})
        self.assertEqual(column(self.report("threads", BCC / "stackcount.txt"), "self"),
                         {"loom": 13})

    def test_libbpf_gives_offsets_in_modules(self):
        self.assertEqual(self.folded("--raw", BCC / "verbose.txt"),
                         {"loom!+0x1628;read;schedule": 6, "weave(int)": 8})

    def test_what_the_compiler_printed_first_is_no_record(self):
        text = "warning: unused variable\n    int x;\n        ^\n" + BANNER + "^C" + record("add")
        self.assertEqual(self.folded("--strict", self.write("out", text)), {"add": 1})

    def test_a_record_without_a_value_is_skipped_and_counted(self):
        cut = record("lost").removesuffix("        1\n\n")
        path = self.write("out", BANNER + cut + record("kept", value=4) + "    lost_too\n")
        report = self.report("flat", path)
        self.assertEqual(column(report, "total"), {"kept": 4})
        self.assertEqual(sum("cut short" in line for line in report["warnings"]), 2)

    def test_refusals(self):
        self.refused(self.write("out", BANNER), saying="holds no samples")
        self.refused(self.write("out", record("f", value=2**64)), saying=["out:3", "64 bits"])

    def test_folded_stacks_can_start_like_a_banner(self):
        self.assertEqual(self.selves(self.write("out", "Sampling at 49;work 3\n")), {"work": 3})
