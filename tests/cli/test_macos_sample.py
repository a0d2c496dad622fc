"""Reading the call graph of macOS's sample."""

from harness import FIXTURES, Case, column

LOOM = FIXTURES / "formats" / "macos-sample" / "loom.txt"
FLY = "start;main;+[Shuttle fly:]"


def graph(*lines):
    """Each line is a column, a count and a label. A frame's gets the rest of its text."""
    return "Call graph:\n" + "".join(
        f"{' ' * at}{count} {label}{'' if at == 4 else '  (in app) + 1  [0x10]'}\n"
        for at, count, label in lines) + "\n"


class Graph(Case):
    def test_chains_and_the_self_of_inner_frames(self):
        self.assertEqual(self.folded("--raw", "--strict", LOOM), {
            "start;main": 1,
            FLY: 27,
            FLY + ";Wool Kit (GPU)!+0x3c18": 5,
            FLY + ";Wool Kit (GPU)!+0x3c18;mach_msg2_trap": 15,
            FLY + ";<unknown binary>!+0x11f004a10": 2,
            "start_wqthread;mix(int, char const*)": 6,
            "start_wqthread;mix(int, char const*);read": 4,
            "start_wqthread;__workq_kernreturn": 40,
            "poll": 3,
        })

    def test_a_function_is_one_whatever_files_its_lines_are_in(self):
        rows = self.report("flat", LOOM)["rows"]
        self.assertEqual([row["self"] for row in rows if "fly" in row["name"]], [27])
        self.assertEqual(self.selves("--by", "line", LOOM)["+[Shuttle fly:] shuttle.h:2"], 19)

    def test_threads_queues_and_waits(self):
        rows = self.report("threads", LOOM)["rows"]
        self.assertCountEqual([(r["tid"], r["name"], r["self"], r["running"]) for r in rows], [
            (501, "Main Thread", 50, 35), (502, "com.example.dye", 50, 10),
            (None, "com.example.spin", 3, 3)])
        self.assertEqual(self.selves("--label", "queue=com.example.dye", LOOM),
                         {"mix(int, char const*)": 6, "read": 4})
        self.assertEqual(self.selves("--label", "wait=work", LOOM), {"__workq_kernreturn": 40})

    def test_frameworks_are_libraries(self):
        self.assertEqual(self.selves("--own", LOOM)["+[Shuttle fly:]"], 47)
        self.assertEqual(column(self.report("category", LOOM), "self")["main program"], 37)

    def test_a_map_names_a_caller_by_its_call(self):
        self.write("app.nm", "0000000000000100 T weave\n0000000000000200 T spin\n"
                             "0000000000000300 T dye\n")
        unnamed = "???  (in app)  load address 0x5000 + 0x{0}  [0x5{0}]\n".format
        self.write("s", "Call graph:\n    3 Thread_1\n"
                        f"      3 {unnamed(200)}        3 {unnamed(210)}\n")
        self.assertEqual(self.folded("s", "app.nm"), {"weave;spin": 3})

    def test_graphs_that_follow_each_other_are_summed(self):
        self.assertEqual(self.report("flat", "--strict", self.write("s", LOOM.read_text() * 2))
                         ["total"], 206)

    def test_folded_stacks_may_start_alike(self):
        self.write("s", "Analysis of sampling x;a 1\nCall graph:;b 2\n")
        self.assertEqual(self.report("flat", "s")["format"], "folded")


class Damage(Case):
    def check(self, text, stacks, warning):
        self.assertEqual(self.folded(self.write("s", text)), stacks)
        self.refused("--strict", "s", saying=warning)

    def test_callees_that_exceed_their_caller(self):
        self.check(graph((4, 5, "Thread_1"), (6, 5, "a"), (8, 4, "b"), (8, 3, "c")),
                   {"a;b": 4, "a;c": 1}, "s:5: callees have more")

    def test_a_skipped_level(self):
        self.check(graph((4, 5, "Thread_1"), (6, 5, "a"), (10, 4, "b")),
                   {"a": 1, "a;b": 4}, "s:4: a level is missing")

    def test_a_line_without_a_count(self):
        self.check(graph((4, 5, "Thread_1"), (6, 5, "a"), (8, "x", "b"), (8, 2, "c")),
                   {"a": 3, "a;c": 2}, "s:4: expected a count")

    def test_a_cut_name_is_no_function(self):
        text = graph((4, 5, "Thread_1"), (6, 5, "a"), (8, 4, "weave"))
        self.check(text[:text.index("ave")], {"a": 5}, "ends inside the call graph")
