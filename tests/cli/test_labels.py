"""Asking by labels, other metrics as columns, and slow frames."""

from decimal import Decimal

from harness import Case, column
from labelled_captures import HEAD, MAP, dump, service, write_game
from wire import Pprof


class Labelled(Case):
    def setUp(self):
        super().setUp()
        self.write("app", service())

    def values(self, key, *args):
        rows = self.report("labels", *args)["rows"]
        return {row["name"]: row["self"] for row in rows if row["key"] == key}


class Filters(Labelled):
    def total(self, *filters):
        return self.report("flat", "app", *(f"--label={text}" for text in filters))["total"]

    def test_values_add_up_with_those_that_have_none(self):
        self.assertEqual(self.values("route", "app"),
                         {"/checkout": 100, "/search": 40, "(none)": 10})

    def test_kinds_of_values(self):
        for filters, want in [(["route=/search"], 40), (["route=check"], 100), (["route=."], 140),
                              (["route=(none)"], 10), (["route!=/search"], 110),
                              (["shard=1"], 80), (["shard=10..11"], 60), (["shard=..10"], 120),
                              (["shard=1", "shard=10"], 120), (["shard=2..", "shard!=11"], 40),
                              (["shard=1..11", "route=/checkout"], 100)]:
            with self.subTest(filters):
                self.assertEqual(self.total(*filters), want)

    def test_a_number_is_no_pattern(self):
        self.refused("app", "--label", "shard=0", saying=["'0'", "it has 1, 10, 11"])
        self.write("app", Pprof().chain("main", 1, labels={"version": "1.10"}).encode())
        self.refused("app", "--label", "version=1.1", saying="it has 1.10")

    def test_mistakes_list_what_there_is(self):
        for option in "--label=host=a", "--base-label=host!=a", "--split=host":
            self.refused("app", option, saying=["no label 'host'", "route, shard, capture"])
        self.refused("app", "--label", "route!=/cart", saying="it has /checkout, /search")
        self.refused("app", "--label", "route", saying="it has /checkout, /search", status=2)
        self.refused("app", "--label", "route=(", saying="(", status=2)

    def test_the_base_replaces_the_filters_of_its_key_alone(self):
        report = self.report("flat", "app", "--label=route=/checkout", "--label=shard=10..",
                             "--base-label=route=/search")
        self.assertEqual((report["total"], report["base_total"]), (20, 40))

    def test_a_base_without_the_label_is_not_taken_for_empty(self):
        self.write("old", Pprof("objects/count", "cpu/count").chain("main", 1, 1).encode())
        self.refused("app", "--base=old", "--label=route=/search", saying="base has no label")

    def test_files_go_by_what_tells_them_apart(self):
        hosts = [self.write(f"fleet/{host}/cpu", service()) for host in ("a", "b")]
        self.assertEqual(self.values("capture", "fleet"), {"a/cpu": 150, "b/cpu": 150})
        self.assertEqual(self.report("flat", *hosts, f"--label=capture={hosts[1]}")["total"], 150)
        report = self.report("flat", "fleet", "--base=app", "--label=capture=fleet/a/cpu")
        self.assertEqual((report["total"], report["base_total"]), (150, 150))

    def test_a_root_that_names_a_thread_still_picks_it(self):
        for one, other in ("java-61/64", "java-61/65"), ("[main tid=4]", "[gc tid=5]"):
            self.write("stacks", f"{one};run 3\n{other};run 4\n")
            self.assertEqual(self.selves("stacks", f"--thread=^\\Q{one}\\E$"), {"run": 3})

    def test_a_label_of_very_many_values_is_kept_only_if_it_is_asked_for(self):
        profile = Pprof().chain("main", 1)
        for span in range(10_001):
            profile.sample([1], 1, labels={"span": span + 1})
        self.write("spans", profile.encode())
        report = self.report("labels", "spans")
        self.assertEqual(column(report, "self", "key"), {"capture": 10_002})
        self.assertIn("'span' is left out", report["warnings"][0])
        report = self.report("flat", "spans", "--label=span=10000..")
        self.assertEqual((report["total"], report["warnings"]), (2, []))


class Splits(Labelled):
    def test_exports_get_a_root_for_each_key(self):
        self.assertEqual(self.folded("app", "--split=route", "--split=shard"), {
            "route=/checkout;shard=1;main;serve;pay": 80,
            "route=/checkout;shard=11;main;serve;find": 20,
            "route=/search;shard=10;main;serve;find": 40,
            "route=(none);shard=(none);main;collect": 10})
        for kind in "svg", "dot":
            done = self.run_profnav("app", "--split=route", "--export", kind)
            self.assertIn("route=/search", done.out)

    def test_bare_leaves_too(self):
        self.write("plain", HEAD + "rip 402008 3\n")
        self.assertEqual(self.folded("plain", self.write("game.map", MAP), "--split=capture"),
                         {"capture=plain;draw": 3})

    def test_threads_has_a_row_for_each_value_and_flat_none(self):
        self.assertEqual(column(self.report("threads", "app", "--split=route"), "self"),
                         {"route=/checkout": 100, "route=/search": 40, "route=(none)": 10})
        self.assertEqual(self.report("flat", "app", "--split=route")["rows"],
                         self.report("flat", "app")["rows"])

    def test_the_pprof_export_keeps_labels(self):
        files = "app", self.write("other", service())
        self.run_profnav(*files, "--export=pprof", "-o", "again")
        self.assertEqual(self.report("labels", "again")["rows"],
                         self.report("labels", *files)["rows"])

    def test_it_keeps_a_state_whose_name_does_not_tell(self):
        self.write("in", Pprof().chain("main;read", 3, labels={"state": "io"}).encode())
        self.run_profnav("in", "--mark-blocked=read", "--export=pprof", "-o", "again")
        self.assertEqual(self.report("labels", "again", "--split=state")["rows"],
                         [{"key": "state", "name": "io", "self": 3, "running": 0}])


class Columns(Labelled):
    def figures(self, view, name, *args):
        rows = self.report(view, "app", "--column", name, *args)["rows"]
        return [(row["name"], row["columns"][name]) for row in rows]

    def test_a_function_with_only_that_metric_keeps_its_row(self):
        self.assertEqual(self.figures("flat", "objects", "--sort=objects")[:3],
                         [("find", 9), ("grow", 5), ("pay", 2)])

    def test_trees_have_totals(self):
        self.assertEqual(dict(self.figures("tree", "objects")),
                         {"main": 16, "serve": 16, "pay": 2, "find": 9, "grow": 5, "collect": 0})
        self.assertEqual(self.figures("callers", "objects", "--symbol=find"), [("serve", 9)])

    def test_a_ratio_is_of_sums_and_has_no_value_over_nothing(self):
        ratio = "cpu per objects"
        self.assertEqual(self.figures("flat", ratio, "--sort", ratio)[:4],
                         [("pay", 40), ("find", Decimal("6.666666667")), ("grow", 0),
                          ("collect", None)])

    def test_a_ratio_can_be_asked_for_as_its_heading_has_it(self):
        self.assertEqual(self.figures("flat", "cpu/objects")[0], ("pay", 40))

    def test_they_share_the_filters(self):
        self.assertEqual(self.figures("threads", "objects", "--split=route", "--ignore=grow"),
                         [("route=/checkout", 3), ("route=/search", 8), ("route=(none)", 0)])

    def test_times_are_divided_in_one_unit(self):
        self.write("app", Pprof("cpu/microseconds", "wall/seconds").chain("f", 500_000, 2).encode())
        self.assertEqual(self.figures("flat", "cpu per wall"), [("f", Decimal("0.25"))])

    def test_each_is_a_field_of_a_table(self):
        lines = self.run_profnav("app", "--report=flat", "--format=csv", "--column=objects").out
        self.assertRegex(lines, r"^name,.*,objects\npay,.*,2\n")

    def test_mistakes_list_what_there_is(self):
        for name in "bytes", "cpu per bytes", "bytes per cpu", "cpu/bytes":
            self.refused("app", "--report=flat", "--column", name, saying="it has objects, cpu")
        self.refused("app", "--column=objects", "--sort=object", saying="length, objects;",
                     status=2)


class SlowFrames(Case):
    def setUp(self):
        super().setUp()
        self.dumps = [*write_game(self), "game.map"]

    def test_they_are_listed_with_their_lengths(self):
        options = "--split=frame", "--sort=length"
        rows = self.report("threads", *self.dumps, *options)["rows"]
        self.assertEqual(rows, self.report("threads", ".", *options)["rows"])
        self.assertEqual([(row["name"], row["self"], row["length"] * 1000) for row in rows],
                         [("frame=10", 30, 300), ("frame=100", 20, 200), ("frame=9", 10, 100)])

    def test_times_are_of_one(self):
        for options, end, warned in [([], "0.32", 1), (["--label=frame=9"], "0.12", 0),
                                     (["--label=frame!=10"], "0.22", 1)]:
            report = self.report("timeline", *self.dumps, *options)
            marks = [row["end"] for row in report["rows"] if row["kind"] == "mark"]
            self.assertEqual((marks, len(report["warnings"])), ([Decimal(end)], warned))
        self.assertEqual(self.report("heatmap", *self.dumps)["total"], 30)

    def test_two_runs_may_have_a_frame_of_one_number(self):
        self.write("other.prof.f10", dump(10, 50, "draw"))
        self.assertEqual(self.report("heatmap", *self.dumps, "other.prof.f10")["total"], 30)

    def test_their_run_is_their_base_in_any_order(self):
        for files in ["game.prof", *self.dumps], [*self.dumps, "game.prof"], ["."]:
            report = self.report("flat", *files)
            self.assertEqual((column(report, "self"), column(report, "base_self")),
                             ({"load": 50, "draw": 10}, {"load": 6, "draw": 54}))

    def test_one_is_compared_with_the_whole_run(self):
        report = self.report("flat", "game.prof", *self.dumps, "--label=frame=9", "--normalize=off")
        self.assertEqual((report["total"], report["base_total"]), (10, 1000))

    def test_a_run_alone_says_what_lies_beside_it(self):
        self.assertIn("Slow frames lie beside this run (3)", self.run_profnav("game.prof").out)


class LeavesWithThreads(Case):
    """The chains of such a run profile have none."""

    def setUp(self):
        super().setUp()
        self.files = self.write("game.map", MAP), self.write("run", HEAD + (
            "samples 10\ntname 1 main\ntname 2 loader\nrip 402008 7\nrip 403008 3\n"
            "trip 1 402008 7\ntrip 2 403008 3\nstack 7 402008 401010\nstack 3 403008 401010\n"))

    def test_a_name_of_both_a_thread_and_an_entry_function_counts_once(self):
        self.assertEqual(self.selves(*self.files, "--thread=main"), {"draw": 7})

    def test_chains_are_not_taken_for_those_of_the_threads_that_remain(self):
        report = self.report("flat", *self.files, "--label=thread!=loader")
        self.assertEqual((report["total"], report["chain_total"]), (7, 0))

    def test_a_filter_on_chains_cannot_join_in(self):
        for option in "--thread=2", "--label=thread=loader":
            self.refused(*self.files, option, "--focus=main", saying="only the leaves")
