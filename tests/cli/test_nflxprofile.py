"""Reading nflxprofile."""

from harness import FIXTURES, Case, column
from wire import nflx, nflx_call, nflx_node

STACKS = FIXTURES / "formats" / "nflxprofile" / "stacks.nflxprofile"
CHILDREN = STACKS.with_name("children.nflxprofile")


class Nflxprofile(Case):
    def test_whole_stacks(self):
        self.assertEqual(self.folded("--strict", STACKS), {
            "node;[unknown];main;spin": 2,
            "java;wool.Loom::weave;wool.Yarn::pull;sys_write": 1,
            "node;(anonymous);map": 1,
        })
        self.assertEqual(self.selves("--raw", "--metric", "value", STACKS),
                         {"LazyCompile:*spin": 40, "sys_write": 20, "map": 40})

    def test_lines_and_kinds_of_code(self):
        self.assertEqual(self.selves("--by", "line", STACKS),
                         {"spin a.js:12": 2, "sys_write": 1, "map i.js:10": 1})
        self.assertEqual(column(self.report("category", STACKS), "self"),
                         {"JIT": 2, "kernel": 1, "node_modules": 1})

    def test_a_v8_function_is_known_by_where_it_starts(self):
        def selves(*stacks):
            nodes = {n + 1: nflx_node("node", stack=stack) for n, stack in enumerate(stacks)}
            path = self.write("p", nflx(nodes, list(nodes), has_node_stack="true"))
            return [row["self"] for row in self.report("flat", "--match", "run", path)["rows"]]

        calls = [nflx_call("run", file=("a.js", *place)) for place in ((3, 1), (3, 50), (9, 1))]
        self.assertEqual(selves(*((nflx_call("(root)"), call) for call in calls)), [1, 1, 1])
        self.assertEqual(selves(*((call,) for call in calls)), [3])
        self.assertEqual(selves(*((nflx_call(f"JS:*run a.js:{n}"),) for n in (3, 9))), [1, 1])

    def test_children(self):
        self.assertEqual(self.folded("--strict", CHILDREN),
                         {"main;weave;spin": 2, "main;spin": 1, "main": 1})

    def test_parents(self):
        nodes = {7: nflx_node("b", parent=9), 9: nflx_node("a", parent=0), 0: nflx_node("root")}
        path = self.write("p", nflx(nodes, (7, 9, 0), has_parent="true", has_node_stack="false"))
        self.assertEqual(self.folded("--strict", path), {"a;b": 1, "a": 1, "(no stack)": 1})

    def test_threads_come_from_samples_or_nodes(self):
        self.assertEqual(column(self.report("threads", CHILDREN), "self", "tid"), {1: 3, 2: 1})
        self.assertEqual(column(self.report("threads", STACKS), "self", "tid"), {5: 2, 7: 1, 4: 1})

    def test_times_are_not_off_by_a_rounding(self):
        nodes = {1: nflx_node("a"), 2: nflx_node("b")}
        for start in 5086.1, 1_600_000_000.1:
            path = self.write("p", nflx(nodes, [1, 2], [0.0, 0.1], start))
            self.assertEqual(self.selves("--range", "0.1:0.2", path), {"a": 1})
            self.assertEqual(self.selves("--range", "0.2:", path), {"b": 1})

    def test_damage_is_said_and_samples_are_kept(self):
        nodes = {1: nflx_node("a", parent=2), 2: nflx_node("b", parent=1)}
        content = nflx(nodes, [1, 5], [0.1, float("nan")], tids=[1], has_parent="true")
        report = self.report("flat", self.write("p", content))
        self.assertEqual(report["total"], 2)
        for part in "own ancestor", "node 5", "samples_tid has 1", "finite":
            self.assertIn(part, "\n".join(report["warnings"]))

    def test_a_file_cut_before_its_flags(self):
        whole = STACKS.read_bytes()
        path = self.write("cut", whole[:whole.index(b"has_node_stack")])
        self.assertEqual(self.folded(path), self.folded(STACKS))
        self.refused("--strict", path, saying="cut short")
