"""The stack aggregations of DTrace and bpftrace."""

from harness import FIXTURES, Case, column

DTRACE = FIXTURES / "formats" / "dtrace" / "stacks.txt"
BPFTRACE = FIXTURES / "formats" / "bpftrace" / "maps.txt"
RECORDS = FIXTURES / "formats" / "bpftrace" / "records.txt"
GAME = FIXTURES / "symbols" / "elf" / "game"
GAME_ID = "45626d5c81020a08477e8895e92db58963ef51f3"


def entry(value, *frames):
    return "\n" + "".join(f"{'':14}{frame}\n" for frame in frames) + f"{value:17}\n"


class DTrace(Case):
    def test_stacks(self):
        self.assertEqual(self.folded("--raw", "--strict", DTRACE), {
            "(no stack)": 1,
            "main;read;sys_syscall;arc_read": 2,
            "ledger!+0x2;main;unknown!+0x104d08831;(anonymous namespace)::operator+(A, B)": 4,
            "main;La/Pot:::spin;La/Clay:::wet": 8,
            "thread_start;idle;i86_mwait": 16,
            "main;save": 32,
        })

    def test_categories_and_idle(self):
        self.assertEqual(column(self.report("category", "--blocked", "exclude", DTRACE), "self"), {
            "(no stack)": 1, "kernel": 2, "outside: Big App Framework": 4, "JIT": 8,
            "main program": 32,
        })

    def test_keys_name_threads(self):
        self.assertEqual(self.selves("--thread", "^ledger$", DTRACE), {"arc_read": 2})
        text = f"\n  bash{1234:50}" + entry(5, "a`f") + f"\n{77:9}" + entry(6, "a`g")
        path = self.write("in", text)
        self.assertEqual(self.selves(path), {"f": 5, "g": 6})
        self.assertEqual(self.selves("--thread", "^bash 1234$", path), {"f": 5})

    def test_a_process_id_above_an_empty_kernel_stack_is_no_value(self):
        text = f"\n  {'bash':50}{1234:9}\n" + entry(5, "a`f") + f"\n{77:9}\n" + entry(6, "a`g")
        self.assertEqual(self.selves(self.write("in", text)), {"f": 5, "g": 6})

    def test_other_aggregations_are_left_out(self):
        text = entry(5, "a`f") + f"\n  read{10:50}\n  write{20:49}\n  open{30:50}\n"
        report = self.report("flat", self.write("in", text))
        self.assertEqual(report["total"], 5)
        self.assertIn("no stacks", report["warnings"][0])

    def test_a_folder_of_wakeups(self):
        sleeper = "libsystem_kernel.dylib`mach_msg_trap+0xa", "Big App Framework`Pump::Run()+0x4"
        self.write("run/10_1.txt", entry(3, *sleeper))
        second = entry(4, *sleeper) + entry(5, "a`caf\xe9")
        self.write("run/more/11_2.txt", second.encode("latin1"))
        self.write("run/metadata.json", '{"browser": "big"}')
        report = self.report("flat", "--blocked", "exclude", "run")
        self.assertEqual((report["total"], column(report, "self")["mach_msg_trap"]), (12, 7))

    def test_a_cut_entry_is_left_out(self):
        for cut in 2, 20:
            path = self.write("in", (entry(50, "a`f") + entry(123, "a`g", "a`main"))[:-cut])
            report = self.report("flat", path)
            self.assertEqual(report["total"], 50)
            self.assertIn("cut short", report["warnings"][0])

    def test_overflow(self):
        self.refused(self.write("in", entry(f" {2**64}", "a`f")), saying=["in:3", "64 bits"])


class Bpftrace(Case):
    def test_keys_and_stacks(self):
        self.assertEqual(self.folded("--raw", "--strict", BPFTRACE), {
            "(no stack)": 1,
            "bash;main;unknown!+0x7f0012345678;f[abi:cxx11](int, char);"
            "entry_SYSCALL_64_after_hwframe;vfs_read": 2,
            "swapper/0;do_idle;default_idle": 4,
            "bash;spin;step": 8,
        })
        self.assertEqual(self.selves("--thread", "stress", BPFTRACE), {"(no stack)": 1})

    def test_main_marks_the_program_unless_it_is_in_a_library(self):
        for module, category in [("/home/a.soto/spin", "main program"),
                                 ("/bin/fast.solver", "main program"),
                                 ("/lib/libspin.so.1", "outside: libspin.so.1")]:
            with self.subTest(module):
                path = self.write("in", f"@[\n\t401000 main+5 ({module})\n]: 3\n")
                self.assertEqual(column(self.report("category", path), "self"), {category: 3})

    def test_each_map_is_a_metric(self):
        self.assertEqual(self.folded("--metric", "@sizes", BPFTRACE), {"bash;write": 563})
        self.assertEqual(self.folded("--metric", "@waits", BPFTRACE), {"schedule": 7})
        self.assertRegex(" ".join(self.report("flat", BPFTRACE)["warnings"]), "@start.*@n,")

    def test_kernel_and_idle(self):
        sums = column(self.report("category", "--blocked", "exclude", BPFTRACE), "self")
        self.assertEqual((sums["kernel"], sum(sums.values())), (2, 11))

    def test_repeated_keys_add_up(self):
        text = "@[\nadd+1\n]: 1\nLost 3 events\n[...]\n@[\nadd+2\n]: 2\n@[]: 4\n"
        self.assertEqual(self.selves(self.write("in", text)), {"add": 3, "(no stack)": 4})

    def test_broken_entries(self):
        text = "@[\n a+1\n@[\n b+1\n]: 2\n@[\n c+1\n]: many\n@[\n d+1\n]:"
        report = self.report("flat", self.write("in", text))
        self.assertEqual((column(report, "self"), len(report["warnings"])), ({"b": 2}, 3))

    def test_only_maps_without_stacks(self):
        self.refused(self.write("in", "@[bash]: 3\n"), saying="no stacks")

    def test_records_read_as_their_values(self):
        self.assertEqual(self.folded("--raw", "--strict", RECORDS), {
            "toy;main;spin": 7, "toy 9;main;fill": 12, "(no stack)": 1,
            f"game;unknown!+0x7f0012345678;{GAME_ID}!+0x285;{GAME_ID}!+0x285": 2,
        })

    def test_a_build_id_finds_its_program(self):
        done = self.run_profnav("--report", "flat", RECORDS, GAME, status=None)
        if "without elfutils" in done.err:
            self.skipTest("built without elfutils")
        # 0x285 starts main, so as a return address it belongs to the function before.
        self.assertEqual(self.folded("--thread", "game", RECORDS, GAME),
                         {"game;[unknown];helper;main": 2})

    def test_lines_from_several_files_are_one_function(self):
        text = "@[\n spin+3@/a.c:1\n]: 1\n@[\n spin+9@/a.h:2\n]: 2\n"
        rows = self.report("flat", self.write("in", text))["rows"]
        self.assertEqual([(row["name"], row["self"]) for row in rows], [("spin", 3)])
