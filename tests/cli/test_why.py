"""Findings: each kind on captures whose truth is known, and --fail-above."""

import random
from decimal import Decimal

import planted
from harness import DEMO, DEMO_MAP, DUMP, FIXTURES, ROOT, TOTK, Case
from planted import BAKE, LOCKED, SAVING, UNPACK, with_gaps

WAITS = FIXTURES / "waits"
CONVOY = (WAITS / "convoy.data.gz", "--map", f"convoy={WAITS / 'convoy.nm'}")
CROWD = (WAITS / "crowd.data.gz", "--map", f"crowd={WAITS / 'crowd.nm'}")


class Why(Case):
    def setUp(self):
        super().setUp()
        self.rng = random.Random(1)

    def findings(self, *args, kind=None):
        return [row for row in self.report("why", *args)["rows"] if kind in (None, row["kind"])]

    def facts(self, *args, fields=("kind", "name"), kind=None):
        return [tuple(row[field] for field in fields) for row in self.findings(*args, kind=kind)]

    def of_text(self, text, *args, **options):
        return self.facts(self.write("capture", text), *args, **options)

    def sides(self, after, before=planted.run, runs=6):
        for i in range(runs):
            self.write(f"after/{i}", after(self.rng))
            self.write(f"before/{i}", before(self.rng))
        return "after", "--base", "before"


class Simulated(Why):
    def test_steady_programs_rarely_have_a_spike_or_a_serial_stretch(self):
        alarms = [any(kind in ("spike", "serial") for kind, _ in self.of_text(text))
                  for text in (planted.steady(self.rng) for _ in range(60))]
        self.assertLessEqual(sum(alarms), 3)

    def test_unchanged_runs_rarely_have_a_change(self):
        alarms = [bool(self.findings(*self.sides(planted.run), kind="change")) for _ in range(100)]
        self.assertLessEqual(sum(alarms), 5)

    def test_a_planted_cause_comes_first(self):
        def slower():
            name = self.rng.choice(planted.STEPS[:15])
            sides = self.sides(lambda rng: planted.run(rng, name))
            return self.facts(*sides)[0] == ("change", name)

        trials = {
            "spike": lambda: self.of_text(planted.spiky(self.rng))[0] == ("spike", "purge"),
            "serial": lambda: self.of_text(planted.serial(self.rng))[0] == ("serial", "merge"),
            "change": slower,
        }
        for kind, trial in trials.items():
            with self.subTest(kind):
                self.assertGreaterEqual(sum(trial() for _ in range(30)), 27)


class SlowFrames(Why):
    FIELDS = ("name", "tid", "waits_in")

    def dump(self, stalls, number=1):
        self.write("game.map", planted.GAME_MAP)
        return self.write(f"game.prof.f{number}", planted.slow_frame(self.rng, number, stalls))

    def assert_cause(self, stalls, *cause):
        """With other ticks and gaps each time."""
        for _ in range(8):
            self.assertEqual(self.facts(self.dump(stalls()), "game.map", fields=self.FIELDS),
                             [cause])

    def test_recorded_ones(self):
        self.assertEqual(self.findings(*DUMP)[0]["text"], "Frame 149 takes 400 ms: main waits "
                         "230 ms in rt_asset_lock while thread 280 runs lz_decode_block.")
        self.assertEqual(  # its wait lasts to the last sample
            self.facts(ROOT / "data" / "dense.prof.f299", DEMO_MAP, fields=self.FIELDS),
            [("lz_decode_block", 272, "rt_asset_lock")])

    def test_a_holder_beside_bystanders(self):
        self.assert_cause(lambda: {1: [LOCKED], 3: with_gaps(self.rng, 0, 320, BAKE),
                                   4: with_gaps(self.rng, 30, 278, UNPACK), 5: [(0, 180, BAKE)]},
                          "unpack", 4, "table_lock")

    def test_a_holder_that_rests_and_takes_another_job(self):
        self.assert_cause(lambda: {1: [LOCKED], 4: [(30, 278, UNPACK), (290, 320, BAKE)]},
                          "unpack", 4, "table_lock")

    def test_with_only_bystanders_the_wait_is_named(self):
        self.assert_cause(lambda: {1: [SAVING], 3: [(0, 275, BAKE), (283, 320, BAKE)],
                                   4: [(0, 200, UNPACK)], 5: [(250, 279, UNPACK)]},
                          "save", 1, "save")

    def test_a_bystander_that_often_pauses_is_rarely_blamed(self):
        def restless():
            pause = self.rng.choice([["worker", "ntdll"], [*BAKE, "ntdll"]])
            return [(at, at + 4, BAKE if self.rng.random() < 0.7 else pause)
                    for at in range(0, 320, 4)]
        dumps = [self.dump({1: [SAVING], 3: restless()}, number) for number in range(60)]
        first = self.findings(*dumps, "game.map")[0]
        self.assertEqual(first["name"], "save")
        self.assertGreaterEqual(first["occurrences"], 57)

    def test_a_lock_whose_holder_is_not_found_is_not_said_to_have_none(self):
        row, = self.findings(self.dump({1: [LOCKED], 4: [(0, 320, UNPACK)]}), "game.map")
        self.assertRegex(row["text"], r"main waits \d+ ms in table_lock\.$")

    def test_a_second_cause_is_named(self):
        row, = self.findings(self.dump({1: [(30, 190, SAVING[2]), (200, 310, LOCKED[2])]}),
                             "game.map")
        self.assertRegex(row["text"], r"in save, .*; it also waits 1\d\d ms in table_lock\.$")

    def test_one_wait_is_followed_to_the_next(self):
        self.assert_cause(lambda: {1: [(40, 280, ["main", "tick", "await_render", "ntdll"])],
                                   2: [(40, 200, ["render", "pipe_lock", "ntdll"]),
                                       (200, 279, ["render", "draw"])],
                                   4: [(30, 199, UNPACK)]},
                          "unpack", 4, "await_render")

    def test_a_busy_main_thread(self):
        self.assert_cause(lambda: {1: [(40, 220, ["main", "tick", "sweep"]), (250, 300, SAVING[2])],
                                   3: [(0, 320, BAKE)]},
                          "sweep", 1, None)

    def test_frames_are_grouped_by_cause(self):
        dumps = [self.dump({1: [LOCKED], holder: [(30, 279, UNPACK)]}, holder) for holder in (3, 4)]
        dumps.append(self.dump({1: [SAVING]}, 9))
        self.assertEqual(
            self.facts(*dumps, "game.map", fields=("name", "occurrences", "weight", "tid")),
            [("unpack", 2, 600_000_000, None), ("save", 1, 300_000_000, 1)])
        self.assertEqual(self.facts(*dumps, "game.map", "--label", "frame=9"),
                         [("slow-frame", "save")])

    def test_a_filter_does_not_hide_the_holder(self):
        self.assertEqual(self.facts(*DUMP, "--thread", "main", kind="slow-frame"),
                         [("slow-frame", "lz_decode_block")])
        for option in ("--thread", "280"), ("--focus", "rt_anim_blend"):
            self.assertIn("little of the main thread is seen",
                          self.run_profnav("--report", "why", *DUMP, *option).out)

    def test_the_share_of_the_run(self):
        run = self.write("game.prof", "totk-prof 1\nbase 400000\nmodule 400000 20000 C:\\game.exe\n"
                         "samples 1000\nrip 409008 30\nrip 403008 970\n"
                         "stack 30 409008 408008\nstack 970 403008 401008\n")
        first = self.findings(run, self.dump({1: [LOCKED], 4: [(30, 279, UNPACK)]}), "game.map")[0]
        self.assertIn("In the whole run, unpack has 3.0% of the running samples.", first["text"])


class Waits(Why):
    def test_a_lock_is_put_down_to_its_holder_and_idle_threads_to_nobody(self):
        self.assertEqual(
            self.facts(*CONVOY, kind="wait", fields=("waits_in", "name", "tid", "certainty")),
            [("serve_request", "compress_log", 954, "recorded")])
        self.assertEqual(self.findings(*CONVOY)[0]["kind"], "wait")

    def test_rules_say_what_a_wait_is_for(self):
        self.write("rc", "wait work name ^serve_request$\n")
        self.assertEqual(self.findings(*CONVOY, "--config", "rc", kind="wait"), [])
        self.assertEqual(
            set(self.selves(*CONVOY, "--own", "--metric", "wall", "--label", "wait=timer")),
            {"main", "stats", "logger"})

    def test_two_waits_in_a_row_in_one_function_are_not_one(self):
        path = self.write("a.jfr", planted.native_waits("nanosleep", "fsync"))
        self.assertEqual([(row["weight"], round(row["share"], 1))
                          for row in self.findings(path, kind="wait")], [(300, Decimal("0.3"))])

    def test_waiting_for_a_cpu(self):
        first = self.findings(*CROWD)[0]
        waited = self.selves(*CROWD, "--metric", "wall")["(waiting for a CPU)"]
        self.assertEqual((first["kind"], first["weight"]), ("starved", waited))
        self.assertEqual(self.findings(*CONVOY, kind="starved"), [])
        self.assertEqual(self.findings(*CROWD, kind="wait"), [])  # a join, with no own frame

    def test_leaving_waits_out_is_said(self):
        self.assertIn("Not judged (wait, starved): waits are left out",
                      self.run_profnav("--report", "why", *CONVOY, "--blocked", "exclude").out)


class Times(Why):
    def test_a_spike_has_its_count_and_period(self):
        text = planted.perf_script(
            self.rng, 20, 4,
            lambda time, thread: ["main", "purge"] if thread == 0 and time % 4 > 3.4 else None)
        spike, = self.findings(self.write("in", text), kind="spike")
        self.assertEqual((spike["name"], spike["occurrences"]), ("purge", 5))
        self.assertRegex(spike["text"], r"every (3\.9\d|4\.0\d) s")

    def test_a_spike_over_many_callees_is_their_caller_s(self):
        text = planted.spiky(self.rng, lambda: ["main", "collect", f"mark_{self.rng.randrange(9)}"])
        self.assertEqual(self.of_text(text, kind="spike"), [("spike", "collect")])

    def test_one_stall_is_a_spike_but_a_step_of_a_batch_is_none(self):
        def spikes(doing):
            return self.of_text(planted.perf_script(self.rng, 10, 1, doing), kind="spike")
        self.assertEqual(spikes(lambda time, _: ["main", "stall"] if 5 < time < 5.6 else None),
                         [("spike", "stall")])
        self.assertEqual(spikes(lambda time, _: ["main", f"pass_{(time > 5) + (time > 5.6)}"]), [])
        self.assertEqual(spikes(lambda time, _: ["main", f"pass_{int(time * 3) % 6}"]), [])

    def test_a_serial_stretch_is_a_share_of_elapsed_time(self):
        def doing(time, thread):
            return None if time < 4 else ["main", "merge"] if thread == 2 else []
        row, = self.findings(self.write("in", planted.perf_script(self.rng, 8, 8, doing)),
                             kind="serial")
        self.assertEqual((row["name"], row["tid"], round(row["share"], 1)),
                         ("merge", 72, Decimal("0.5")))

    def test_threads_that_take_turns_are_not_parallel(self):
        text = planted.perf_script(self.rng, 8, 2, lambda time, t: None if t == (time > 4) else [])
        self.assertEqual(self.of_text(text, kind="serial"), [])


class Changes(Why):
    def one(self, after, before, *options):
        return self.facts(self.write("after", after), "--base", self.write("before", before),
                          *options, kind="change", fields=("name", "weight"))

    def test_the_recorded_regression(self):
        first = self.findings(TOTK / "chains-after.prof", TOTK / "demo-after.map",
                              "--base", DEMO[0], "--base", DEMO_MAP)[0]
        self.assertEqual((first["kind"], first["name"]), ("change", "rt_anim_blend"))
        self.assertIn("beyond sampling noise", first["text"])

    def test_callers_and_shares_that_make_room_are_no_changes(self):
        self.assertEqual(self.one("main;a;b;c 6000\nmain;d 3000\nmain;e 3000\n",
                                  "main;a;b;c 2000\nmain;d 3000\nmain;e 3000\n"), [("c", 3000)])

    def test_growth_over_many_callees_is_their_caller_s(self):
        def stacks(each):
            return "main;rest 9000\n" + "".join(f"main;parse;p{i} {each}\n" for i in range(10))
        self.assertEqual([name for name, _ in self.one(stacks(300), stacks(100))], ["parse"])

    def test_a_library_gives_way_to_the_own_function_that_asks_more_of_it(self):
        def stacks(sorting):
            return f"main;rest 9000\nmain;order 300\nmain;order;qsort;memcpy {sorting}\n"
        self.assertEqual([name for name, _ in self.one(stacks(3000), stacks(1000))], ["order"])
        self.assertEqual(self.one("main;memcpy 3000\nmain;rest 9000\n",
                                  "main;memcpy 1000\nmain;rest 9000\n"), [("memcpy", 1800)])

    def test_two_changes(self):
        rest = "".join(f"main;f{i} 1000\n" for i in range(8))
        found = self.one(rest + "main;a 2000\nmain;b 200\n", rest + "main;a 1000\nmain;b 1000\n")
        self.assertEqual([(name, weight > 0) for name, weight in found],
                         [("a", True), ("b", False)])

    def test_the_gate(self):
        slower = self.sides(lambda rng: planted.run(rng, "step_0"))
        done = self.run_profnav(*slower, "--report", "flat", "--fail-above", "2", status=3)
        self.assertIn("step_0", done.out)
        self.assertIn("above --fail-above 2: step_0 grows", done.err)
        self.run_profnav(*slower, "--fail-above", "2", "--match", "step_9", status=3)
        self.run_profnav(*slower, "--fail-above", "30")
        self.run_profnav(*self.sides(planted.run), "--fail-above", "0")

    def test_a_function_that_gets_faster_does_not_close_the_gate(self):
        self.assertEqual(self.one("main;a 2000\nmain;b 5000\n", "main;a 5000\nmain;b 5000\n",
                                  "--fail-above", "1"), [("a", -1500)])

    def test_the_whole(self):
        sides = self.sides(lambda rng: planted.run(rng, samples=6000))
        whole, = self.findings(*sides, kind="change")
        self.assertRegex(whole["text"], r"^The whole grows by [3-6]\d\.\d%")
        self.run_profnav(*sides, "--fail-above", "10", status=3)
        self.run_profnav(*sides, "--fail-above", "80")
        self.run_profnav(*sides, "--fail-above", "10", "--normalize")

    def test_a_gate_that_cannot_tell_is_an_error(self):
        slices = self.write("t.json", '[{"ph": "X", "name": "f", "ts": 0, "dur": 900}]')
        self.refused(slices, "--fail-above", "1", saying="needs a base", status=2)
        self.refused(slices, "--fail-above", "x", saying="number of points", status=2)
        self.refused(slices, "--base", self.write("u.json", slices.read_text()),
                     "--fail-above", "1", saying="not counts of samples")


class Overhead(Why):
    CHURN = ("main;serve;work 600\nmain;serve;build;operator new;malloc;_int_malloc 200\n"
             "main;serve;build;free 100\nmain;serve;parse;malloc;asm_exc_page_fault 100\n")

    def overhead(self, text, rules=""):
        return self.of_text(text, "--config", self.write("rc", rules), kind="overhead",
                            fields=("name", "weight"))

    def test_it_is_charged_to_who_asks_for_most(self):
        self.assertEqual(self.overhead(self.CHURN), [("build", 400)])
        self.assertEqual(self.selves("capture", "--own", "--label", "overhead=allocation"),
                         {"build": 300, "parse": 100})

    def test_the_kinds(self):
        for kind, chain in [("allocation", "runtime.mallocgc"), ("locking", "pthread_mutex_lock"),
                            ("page faults", "asm_exc_page_fault;clear_page"),
                            ("garbage collection", "_PyGC_Collect"), ("exceptions", "__cxa_throw"),
                            ("logging", "spdlog::logger::log;malloc")]:
            rows = self.findings(self.write("in", f"main;work 700\nmain;ask;{chain} 300\n"))
            self.assertIn(f"30.0% of the total goes to {kind}; ask asks for 100% of that.",
                          [row["text"] for row in rows])

    def test_rules_extend_it_and_turn_it_off(self):
        self.assertEqual(self.overhead(self.CHURN, "overhead allocation off\n"), [("parse", 100)])
        self.assertEqual(self.overhead(self.CHURN, "overhead allocation off name ^free$\n"),
                         [("build", 300)])
        self.assertEqual(self.overhead(self.CHURN, "overhead copying name ^work$\n"),
                         [("serve", 600), ("build", 400)])
        self.refused("capture", "--config", self.write("rc", "overhead copying\n"),
                     saying=["rc:1", "needs a condition"])

    def test_what_a_library_calls_back_is_work(self):
        self.assertEqual(self.overhead("main;_PyGC_Collect;finalize 500\nmain;work 500\n"), [])


class HotAndTrust(Why):
    def test_library_calls_count_for_their_caller(self):
        text = "main;copy;memcpy 500\nmain;copy 100\nmain;sum 350\nmain 50\n"
        self.assertEqual(self.of_text(text, fields=("kind", "name", "weight")),
                         [("hot", "copy", 600), ("hot", "sum", 350)])
        self.assertEqual(self.facts("capture", "--match", "sum"), [("hot", "sum")])
        self.assertEqual(self.findings("capture", "--ignore", "copy")[0]["text"],
                         "sum holds 87.5% of what the filters keep.")

    def test_few_samples_leave_nothing_standing(self):
        self.assertEqual(self.of_text("main;a 60\nmain;b;malloc 39\n"), [("trust", None)])

    def test_doubts_come_last_with_their_size(self):
        rows = self.findings(self.write("in", "main;a;b 500\na;b 200\n[unknown] 300\n"))
        self.assertEqual([(row["kind"], row["share"]) for row in rows],
                         [("hot", Decimal("0.7")), ("trust", Decimal("0.3")),
                          ("trust", Decimal("0.2"))])
        self.assertIn("without symbols", rows[1]["text"])
        self.assertIn("chains look cut short", rows[2]["text"])

    def test_a_map_of_another_build_takes_the_rest_back(self):
        rows = self.findings(TOTK / "chains-after.prof", DEMO_MAP)
        self.assertEqual({row["kind"] for row in rows}, {"trust"})
        self.assertIn("demo.map does not fit demo.exe", rows[0]["text"])
        self.assertNotIn("does not fit", self.run_profnav("--report", "why", *DEMO).out)

    def test_nothing_to_say_is_said(self):
        text = self.run_profnav("--report", "why", self.write("in", "a 500\nb -200\n")).out
        self.assertIn("Nothing stands out", text)
        self.assertIn("Not judged (change): there is no base", text)

    def test_the_summary_starts_with_the_leading_finding(self):
        self.assertRegex(self.run_profnav(*DUMP).out.split("\n")[2], "^Frame 149 takes 400 ms")
