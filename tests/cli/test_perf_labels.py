"""The labels of perf.data and perf script: CPUs, processes, and why and for whom threads wait."""

import itertools

import perfdata as pd
from harness import Case
from perfdata import PID, Event, Recording
from terminal import ScreenCase

APP = 0x40_0000
US, MS = 1000, 1_000_000
START = 2000 * MS
NONE, FOR_CPU = "(none)", "waiting for a CPU"
WALL = ("--metric", "wall")
WORKER, OTHER = PID + 1, PID + 2
HARDIRQ, SOFTIRQ, NMI = 0x08, 0x10, 0x40

STATES = ", ".join(f'{{ {1 << i:#010x}, "{letter}" }}' for i, letter in enumerate("SDTtXZPI"))
OLD_STATES = " , ".join(f'{{ {1 << i}, "{letter}"}}' for i, letter in enumerate("SDTtZXxKWPN"))


def labels(case, key, *args):
    rows = case.report("labels", *args)["rows"]
    return {row["name"]: row["self"] for row in rows if row["key"] == key and row["self"]}


def waits(case, file):
    """The blocked weight of each state, and of each waker."""
    states, wakers = (labels(case, key, file, *WALL) for key in ("state", "waker"))
    states.pop("running", None)
    wakers.pop(NONE, None)
    return states, wakers


class Scheduled(Recording):
    """A process of three threads. Times count from START; `gap` moves the fields of tracepoints."""

    NAMES = ("cpu-clock", "context-switches", "sched:sched_switch", "sched:sched_waking",
             "sched:sched_wakeup", "sched:sched_wakeup_new")

    def __init__(self, gap=0, long="q", states=STATES, outer_ids=0, **options):
        usual = pd.USUAL | pd.IDENTIFIER
        super().__init__(
            Event(1, 0, self.NAMES[0], usual, ids=(1,)),
            Event(1, 3, self.NAMES[1], usual, ids=(2,)),
            *(Event(2, 300 + i, self.NAMES[i], usual | pd.CPU | pd.RAW, ids=(i + 1,))
              for i in range(2, 6)), **options)
        self.gap, self.long, self.outer_ids = gap, long, outer_ids
        size = len(self.pack(long, 0))
        self.tracing(
            other=[self.format(5, [("pid_t pid", 8, 4)]).replace("_new", "")],
            sched=[self.format(2, [("pid_t prev_pid", 8, 4), ("long prev_state", 12, size)],
                               f'__print_flags(REC->prev_state & (256-1), "|", {states}) : "R"'),
                   *(self.format(i, [("pid_t pid", 8, 4)]) for i in range(3, 6))])
        self.comm("app", is_exec=True)
        self.mmap("/nowhere/app", APP, 0x1000)
        for tid in WORKER, OTHER:
            self.fork(PID, tid)
        self.comm("worker", tid=WORKER)
        self.enter(0)

    def format(self, event, fields, printed=""):
        fields = [("unsigned char common_flags", 2, 1), ("int common_pid", 4, 4),
                  *((name, at + self.gap, size) for name, at, size in fields)]
        lines = (f"\tfield:{name};\toffset:{at};\tsize:{size};\tsigned:0;\n"
                 for name, at, size in fields)
        return (f"name: {self.NAMES[event][6:]}\nID: {300 + event}\nformat:\n{''.join(lines)}\n"
                f'print fmt: "pid=%d", {printed}\n')

    def trace(self, event, time, flags, fields, cut=None, **who):
        raw = (self.pack("HBxi", 300 + event, flags, 0) + bytes(self.gap) + fields)[:cut]
        self.sample(APP + 0x20, event=event, time=START + time,
                    tail=self.pack("I", len(raw)) + raw, **who)

    def enter(self, time):
        self.switch(START + time, out=False)

    def leave(self, time, state=1, preempted=False, **more):
        if state is not None:
            self.trace(2, time, 0, self.pack("i" + self.long, PID + self.outer_ids, state), **more)
        self.sample(APP + 0x20, event=1, time=START + time)
        self.switch(START + time, out=True, preempted=preempted)

    def wake(self, time, by=WORKER, flags=0, event="sched_waking", **more):
        self.trace(self.NAMES.index(f"sched:{event}"), time, flags,
                   self.pack("i", PID + self.outer_ids), pid=by and PID, tid=by, **more)

    def woken(self, **how):
        """Sleeps for 7 ms, and then waits 2 ms for a CPU."""
        self.leave(1 * MS)
        self.wake(8 * MS, **how)
        self.enter(10 * MS)
        return self


class DataCase(Case):
    def save(self, content):
        return self.write("perf.data", content if isinstance(content, bytes) else content.file())

    def labels(self, key, content, *args):
        return labels(self, key, self.save(content), *args)

    def waits(self, content):
        return waits(self, self.save(content))


class Cpus(DataCase):
    def test_each_sample_has_its_own(self):
        for order, more in itertools.product("<>", (0, pd.ADDR | pd.ID | pd.STREAM_ID)):
            r = Recording(Event(fields=pd.USUAL | pd.CPU | more), order=order)
            for r.cpu, period in (0, 1), (3, 2), (0, 4), (511, 8):
                r.sample(APP, period=period)
            self.assertEqual(self.labels("cpu", r), {"0": 5, "3": 2, "511": 8})
        self.assertEqual(self.report("flat", "perf.data", "--label", "cpu=1..600")["total"], 10)

    def test_none_unless_it_was_recorded(self):
        r = Recording()
        r.sample(APP)
        self.assertEqual(self.labels("cpu", r), {})

    def test_a_wait_has_the_one_that_its_switch_record_left(self):
        r = Recording(Event(fields=pd.USUAL | pd.CPU | pd.ADDR | pd.ID))
        for r.cpu, time, out in (2, 0, True), (5, 3 * MS, False):
            r.switch(START + time, out)
        self.assertEqual(self.labels("cpu", r, *WALL), {"2": 3 * MS})

    def test_or_else_the_one_of_the_sample_as_it_left(self):
        r = Scheduled()
        r.cpu = 4
        r.leave(1 * MS)
        r.enter(3 * MS)
        r.leave(4 * MS, state=None)
        r.enter(9 * MS)
        self.assertEqual(self.labels("cpu", r, *WALL), {"4": 2 * MS, NONE: (5 + 2) * MS})

    def test_a_wait_that_bpf_reports_has_none(self):
        r = Recording(Event(1, 10, "offcpu-time", pd.USUAL | pd.CPU))
        r.sample(APP, period=5)
        self.assertEqual(self.labels("cpu", r), {})
        self.assertEqual(self.labels("state", r), {"blocked": 5})


class Processes(DataCase):
    def test_a_wrapper_keeps_what_it_did_before_exec(self):
        r = Recording()
        r.comm("wrapper", is_exec=True)
        r.sample(APP, period=1)
        r.fork(PID + 9, PID + 9)
        r.sample(APP, period=2, pid=PID + 9)
        r.comm("cc", pid=PID + 9, is_exec=True)
        r.sample(APP, period=4, pid=PID + 9)
        r.comm("app", is_exec=True)
        r.sample(APP, period=8)
        self.assertEqual(self.labels("process", r), {"wrapper": 3, "cc": 4, "app": 8})
        self.assertEqual(self.labels("thread", r), {"app": 9, "cc": 6})

    def test_only_the_main_thread_renames_it(self):
        r = Scheduled()
        r.sample(APP, period=1, tid=WORKER)
        r.leave(1 * MS)
        r.enter(2 * MS)
        r.comm("server")
        r.sample(APP, period=2, tid=WORKER)
        self.assertEqual(self.labels("process", r, *WALL), {"app": MS + 1, "server": 2})


class Wakers(DataCase):
    SPLIT = {"sleeping": 7 * MS, FOR_CPU: 2 * MS}

    def test_a_wake_up_parts_a_wait(self):
        r = Scheduled().woken()
        self.assertEqual(self.waits(r), (self.SPLIT, {"worker": 7 * MS}))
        self.assertEqual(self.folded("perf.data", *WALL, "--range", "7ms:9500us"),
                         {"app!+0x20": MS, f"app!+0x20;({FOR_CPU})": 1500 * US})

    def test_fields_lie_where_the_format_says(self):
        for order, gap, long in itertools.product("<>", (0, 20), "iq"):
            r = Scheduled(gap, long, order=order).woken()
            for content in r.file(), r.pipe():
                self.assertEqual(self.waits(content), (self.SPLIT, {"worker": 7 * MS}))

    def test_in_a_pid_namespace_tracepoints_have_other_ids(self):
        self.assertEqual(self.waits(Scheduled(outer_ids=70).woken()),
                         (self.SPLIT, {"worker": 7 * MS}))

    def test_a_waker_has_its_last_name_or_else_its_id(self):
        r = Scheduled().woken()
        r.comm("logger", tid=WORKER)
        r.leave(11 * MS)
        r.trace(3, 12 * MS, 0, r.pack("i", PID), pid=77)
        r.enter(12 * MS)
        self.assertEqual(self.waits(r)[1], {"logger": 7 * MS, "77": MS})

    def test_an_interrupt_or_the_idle_task_is_no_waker(self):
        for how in {"flags": HARDIRQ}, {"flags": SOFTIRQ}, {"flags": NMI}, {"by": 0}:
            self.assertEqual(self.waits(Scheduled().woken(**how)), (self.SPLIT, {}))
        self.assertEqual(self.waits(Scheduled().woken(flags=0xA7))[1], {"worker": 7 * MS})

    def test_sched_wakeup_serves_alone(self):
        self.assertEqual(self.waits(Scheduled().woken(event="sched_wakeup")),
                         (self.SPLIT, {"worker": 7 * MS}))

    def test_sched_wakeup_yields_to_sched_waking(self):
        for flags, wakers in (0, {"worker": 7 * MS}), (HARDIRQ, {}):
            r = Scheduled()
            r.leave(1 * MS)
            r.wake(8 * MS, flags=flags)
            r.wake(9 * MS, by=OTHER, event="sched_wakeup")
            r.enter(10 * MS)
            self.assertEqual(self.waits(r), (self.SPLIT, wakers))

    def test_sched_wakeup_new_ends_no_wait(self):
        self.assertEqual(self.waits(Scheduled().woken(event="sched_wakeup_new")),
                         ({"sleeping": 9 * MS}, {}))

    def after_early_wake_up(self, *wake_ups):
        """The thread leaves at 1 ms. Each wake-up is its microseconds from then, and options."""
        r = Scheduled()
        r.leave(1 * MS)
        for time, how in wake_ups:
            r.wake(MS + time * US, **how)
        r.enter(10 * MS)
        return self.waits(r)

    def test_a_wake_up_can_overtake_the_switch_out(self):
        self.assertEqual(self.after_early_wake_up((-3, {})), ({FOR_CPU: 9 * MS}, {}))
        self.assertEqual(self.after_early_wake_up((-3, {}), (5, {"event": "sched_wakeup"})),
                         ({FOR_CPU: 9 * MS}, {}))

    def test_a_wake_up_that_kept_it_from_sleeping_is_forgotten(self):
        for wake_ups in ([(-300, {})], [(-3, {"by": PID})],
                         [(-3, {}), (-2, {"event": "sched_wakeup"})]):
            self.assertEqual(self.after_early_wake_up(*wake_ups), ({"sleeping": 9 * MS}, {}))
        self.assertEqual(self.after_early_wake_up((-3, {"by": OTHER}), (7000, {})),
                         (self.SPLIT, {"worker": 7 * MS}))

    def test_a_preempted_thread_needs_no_waker(self):
        r = Scheduled()
        r.leave(1 * MS, state=256, preempted=True)
        r.wake(8 * MS)
        r.enter(10 * MS)
        self.assertEqual(self.waits(r), ({FOR_CPU: 9 * MS}, {}))

    def test_a_wake_up_counts_once_and_to_the_end(self):
        r = Scheduled().woken()
        r.leave(10 * MS + 1)
        r.enter(11 * MS + 1)
        r.leave(12 * MS)
        r.wake(15 * MS, by=OTHER)
        r.switch(START + 20 * MS, out=False, tid=OTHER)
        self.assertEqual(self.waits(r), ({"sleeping": 11 * MS, FOR_CPU: 7 * MS},
                                         {"worker": 7 * MS, "app": 3 * MS}))

    def test_both_parts_get_a_chain_that_comes_later(self):
        r = Scheduled()
        r.sample(pd.IN_USER, APP + 0x20, pd.DEFERRED, 99, event=1, time=START + MS)
        r.switch(START + MS, out=True)
        r.wake(8 * MS)
        r.enter(10 * MS)
        r.side_band(22, r.words(99, 2, APP + 0x20, APP + 0x30))
        self.assertEqual(self.folded(self.save(r), *WALL),
                         {"(no stack)": MS, "app!+0x30;app!+0x20": 7 * MS,
                          f"app!+0x30;app!+0x20;({FOR_CPU})": 2 * MS})


class States(DataCase):
    def states(self, *states, **options):
        """Each state lasts twice as many milliseconds as the one before."""
        r = Scheduled(**options)
        for i, state in enumerate(states):
            r.leave(2**i * MS, state)
            r.enter(2**(i + 1) * MS)
        return {name: weight // MS for name, weight in self.waits(r)[0].items()}

    def test_each_has_a_word(self):
        self.assertEqual(
            self.states(1, 2, 4, 8, 64, 128, 0, 256, None),
            {"sleeping": 1, "I/O": 2, "stopped": 4, "traced": 8, "parked": 16, "idle": 32,
             FOR_CPU: 64 + 128, "blocked": 256})

    def test_older_kernels_number_them_otherwise(self):
        self.assertEqual(self.states(2 | 128, 2 | 1024, 4 | 128, 512, 2048, states=OLD_STATES),
                         {"I/O": 1, "idle": 2, "stopped": 4, "parked": 8, FOR_CPU: 16})

    def test_a_format_that_does_not_name_them(self):
        self.assertEqual(self.states(0, 1, states=""), {"blocked": 3})

    def test_a_dead_thread_does_not_wait(self):
        self.assertEqual(self.states(1, 32), {"sleeping": 1})


class Damage(DataCase):
    def test_raw_bytes_that_are_cut_short(self):
        for cut in 0, 2, 11:
            r = Scheduled()
            r.leave(1 * MS, cut=cut)
            r.wake(8 * MS, cut=cut)
            r.enter(10 * MS)
            self.assertEqual(self.waits(r), ({"blocked": 9 * MS}, {}))

    def test_formats_that_make_no_sense(self):
        for old, new in ((b"offset:8", b"offset:x"), (b"size:4", b"size:3"), (b"ID: 3", b"ID: 4"),
                         (b"8;\tsize:4;\tsigned:0;", b"99999999999;size:4; ")):
            r = Scheduled().woken()
            r.features[1] = r.features[1].replace(old, new)
            self.assertEqual(self.waits(r), ({"blocked": 9 * MS}, {}))

    def test_tracing_data_that_is_cut_short_is_told(self):
        r = Scheduled().woken()
        r.features[1] = r.features[1][:100]
        report = self.report("flat", self.save(r), *WALL)
        self.assertEqual(report["total"], 10 * MS)
        self.assertIn("formats of tracepoints is damaged", "".join(report["warnings"]))


class Script(Case):
    OWN = ("try_to_wake_up", "futex_wake", "do_syscall_64")
    SWITCH = "prev_comm=my app prev_pid=7 prev_prio=120 prev_state={} ==> next_comm=b next_pid=9"
    WAKING = "sched:sched_waking: comm=my app pid=7 prio=120 target_cpu=001"

    def record(self, who, time, rest, *kernel):
        frames = [f"\tffffffff81000{i}00 {name}+0x1 ([kernel.kallsyms])\n"
                  for i, name in enumerate(kernel)]
        chain = "" if "PERF_RECORD" in rest else "".join(frames) + "\t401000 f+0x1 (/app)\n\n"
        return f"{who} 1.{time:03}000: {rest}\n{chain}"

    def labels(self, key, text, *args):
        return labels(self, key, self.write("perf.txt", text), *args)

    def clock(self, *samples):
        return "".join(self.record(who, i, f"{2**i} cpu-clock:") for i, who in enumerate(samples))

    def wait(self, switch=SWITCH.format("S"), waking=WAKING, chain=OWN, waker="logger 8", out=""):
        text = "".join((
            self.record("my app 7 [003]", 1, f"sched:sched_switch: {switch}"),
            self.record("my app 7", 1, f"PERF_RECORD_SWITCH OUT {out}"),
            self.record(f"{waker} [001]", 8, waking, *chain),
            self.record("my app 7", 10, "PERF_RECORD_SWITCH IN"),
        ))
        return waits(self, self.write("perf.txt", text))

    def test_cpus(self):
        text = self.clock("a 7 [000]", "a 7 [012]", "b 8 [000]", "a 7 [-01]")
        self.assertEqual(self.labels("cpu", text), {"0": 5, "12": 2, NONE: 8})

    def test_a_process_is_named_by_its_main_thread(self):
        text = self.clock("sh 7/7", "pool 7/8", "app 7/9", "app 7/7", "pool 7/10")
        self.assertEqual(self.labels("process", text), {"sh": 3, "app": 28})

    def test_waits_as_in_perf_data(self):
        self.assertEqual(self.wait(), (Wakers.SPLIT, {"logger": 7 * MS}))
        self.assertEqual(labels(self, "cpu", "perf.txt", *WALL), {"3": 9 * MS})
        self.assertEqual(self.folded("perf.txt", *WALL), {"f": 7 * MS, f"f;({FOR_CPU})": 2 * MS})
        self.assertEqual(self.wait(out="preempt"), ({FOR_CPU: 9 * MS}, {}))

    def test_the_shorter_payloads_of_the_plugin(self):
        found = self.wait("my app:7 [120] D ==> b:9 [120]",
                          "sched:sched_wakeup: my app:7 [120] CPU:001")
        self.assertEqual(found, ({"I/O": 7 * MS, FOR_CPU: 2 * MS}, {"logger": 7 * MS}))

    def test_states(self):
        for letters, state in ("D|K", "I/O"), ("I", "idle"), ("R+", FOR_CPU), ("?", "blocked"):
            self.assertEqual(self.wait(self.SWITCH.format(letters), "cpu-migrations:")[0],
                             {state: 9 * MS})

    def test_only_a_chain_without_an_interrupt_shows_a_waker(self):
        for how in ({"chain": ("try_to_wake_up", "hrtimer_interrupt", "do_syscall_64")},
                    {"chain": ("try_to_wake_up", "handle_softirqs")}, {"chain": ()},
                    {"waker": "swapper 0"}):
            self.assertEqual(self.wait(**how), (Wakers.SPLIT, {}))

    def test_running_time_and_the_end(self):
        for event, running in ("3000000 cpu-clock:", 3 * MS), ("999 cycles:P:", 4 * MS):
            text = "".join(self.record(*record) for record in (
                ("a 7", 0, "PERF_RECORD_SWITCH_CPU_WIDE IN prev pid/tid: 0/0"), ("a 7", 4, event),
                ("a 7", 4, "PERF_RECORD_SWITCH_CPU_WIDE OUT next pid/tid: 8/8"),
                ("b 8", 5, "PERF_RECORD_EXIT(8:8):(1:1)"), ("b 8", 5, "PERF_RECORD_SWITCH OUT"),
                ("swapper 0", 6, "PERF_RECORD_SWITCH OUT"), ("c 9", 9, "PERF_RECORD_SWITCH IN")))
            self.assertEqual(self.labels("state", text, *WALL),
                             {"running": running, "blocked": 5 * MS})
        self.assertIn("-F +ip,+sym,+dso", self.run_profnav("--report", "flat", "perf.txt").err)


class OnScreen(ScreenCase):
    """What no report prints: counts of waits, the columns of groups, and advice."""

    def show(self, content, *args):
        content = content.file() if isinstance(content, Recording) else content
        return self.start(self.write("capture", content), *args, size="240x24")

    def test_waits_for_a_cpu_are_counted_apart(self):
        r = Scheduled().woken()
        r.leave(11 * MS)
        r.enter(15 * MS)
        self.show(r, *WALL)
        self.expect("2 waits, longest 7")
        self.press("Down", "Down")
        self.expect("1 wait for a CPU of 2")

    def test_a_sum_of_waits_is_not_one_wait(self):
        record = "a 7 {}: {} offcpu-time:\n\t401000 f+0x1 (/app)\n\n"
        self.show(record.format("9.000000", 3 * MS) + record.format("18446744069.414584", 8 * MS))
        self.expect("1 wait of 3")

    def columns(self, content):
        return next(line for line in self.show(content) if "Self" in line)

    def recording(self, *names):
        fields = pd.USUAL | pd.IDENTIFIER
        r = Recording(*(Event(1, 9 if name == "dummy" else 2, name, fields, ids=(i + 1,))
                        for i, name in enumerate(names)))
        for i, name in enumerate(names):
            r.sample(APP, event=i)
        return r

    def test_the_events_of_a_group_are_side_by_side(self):
        r = self.recording("first", "before", "leader", "member", "dummy", "after")
        r.groups((2, 3), (9, 2**32 - 1))
        for content in r.file(), r.pipe():
            columns = self.columns(content)
            self.assertRegex(columns, "leader.*member")
            self.assertNotRegex(columns, "before|dummy|after")

    def test_of_a_hybrid_cpu_only_their_sums(self):
        r = self.recording(*(f"cpu_{core}/{event}/" for core in ("atom", "core")
                             for event in ("branches", "misses")))
        r.groups((0, 2), (2, 2))
        columns = self.columns(r)
        self.assertEqual((columns.count("misses"), columns.count("cpu_")), (1, 0))

    def test_counters_that_are_read_together_are_a_group(self):
        events = (Event(1, 2, name, pd.USUAL | pd.ID | pd.READ, ids=(i,), read_format=4 | 8)
                  for i, name in ((1, "leader"), (2, "member")))
        r = Recording(*events)
        r.sample(APP, read=(2, 10, 1, 20, 2))
        self.assertIn("member", self.columns(r))

    def test_the_header_of_perf_script_names_groups(self):
        records = (f"a 7 1.000000: 1 {name}: 401000 f+0x1 (/app)\n"
                   for name in ("leader", "member", "ember"))
        columns = self.columns("# group: {leader,member}\n" + "".join(records))
        self.assertEqual((columns.count("member"), columns.count("ember")), (1, 1))

    def test_the_advice_on_waits_names_the_wake_up_event(self):
        for content in self.recording("first"), "a 7 1.000000: 1 cycles: 401000 f+0x1 (/app)\n":
            self.show(content)
            self.press("b")
            self.expect("sched:sched_waking")
