"""What the default rules count as blocked, in each format that can hold it."""

import json

from harness import FIXTURES, Case, column

IDLE = ["cpu_startup_entry", "do_idle", "cpuidle_enter_state"]
INTERRUPTS = [
    "__do_softirq", "do_softirq.part.0", "handle_softirqs", "irq_exit_rcu", "handle_irq_event",
    "hrtimer_interrupt", "asm_common_interrupt", "asm_sysvec_call_function", "do_IRQ",
    "apic_timer_interrupt", "el1h_64_irq", "el1_interrupt", "el1_irq", "gic_handle_irq",
]
WAITS = [
    ("threading.py", "wait"), ("/usr/lib/python3.11/threading.py", "Thread.join"),
    ("threading.py", "_wait_for_tstate_lock"), ("queue.py", "get"),
    ("/usr/lib/python3.11/queue.py", "Queue.get"), ("C:\\Python\\Lib\\queue.py", "get"),
    ("selectors.py", "EpollSelector.select"), ("socket.py", "accept"),
]
WORK = [("app.py", "wait"), ("threading.py", "run"), ("shop/queue.py", "get"),
        ("queue.py", "_get"), ("mysocket.py", "accept")]


def folded(chains):
    return "".join(f"swapper;{';'.join(chain)} 1\n" for chain in chains)


def perf_script(chains):
    return "".join(
        "swapper 0 1.000000: 1 cycles:\n"
        + "".join(f"\tffffffff81000000 {name}+0x4 ([kernel.kallsyms])\n" for name in chain[::-1])
        + "\n" for chain in chains)


def bpftrace(chains):
    return "".join("@[\n" + "".join(f" {name}+4\n" for name in chain[::-1]) + "]: 1\n"
                   for chain in chains)


def speedscope(frames, samples, thread="swapper"):
    profile = {"type": "sampled", "name": thread, "unit": "none", "startValue": 0,
               "endValue": len(samples), "samples": samples, "weights": [1] * len(samples)}
    return json.dumps({"$schema": "https://www.speedscope.app/file-format-schema.json",
                       "shared": {"frames": frames}, "profiles": [profile]})


def speedscope_chains(chains):
    names = sorted({name for chain in chains for name in chain})
    return speedscope([{"name": name} for name in names],
                      [[names.index(name) for name in chain] for chain in chains])


class Waits(Case):
    def running(self, text, *options):
        return self.selves("--blocked", "exclude", *options, self.write("in", text))

    def test_interrupts_on_the_idle_task_are_running(self):
        chains = [IDLE + ["intel_idle"]] + [IDLE + [entry, "work"] for entry in INTERRUPTS]
        for spell in folded, perf_script, bpftrace, speedscope_chains:
            with self.subTest(spell.__name__):
                self.assertEqual(self.running(spell(chains)), {"work": len(INTERRUPTS)})

    def test_the_same_in_dtrace(self):
        text = ("  unix`i86_mwait+0xd\n  unix`idle+0x1\n  unix`thread_start+0x8\n  7\n\n"
                "  unix`dispatch_hilevel+0x1\n  unix`do_interrupt+0x1\n  unix`i86_mwait+0xd\n"
                "  unix`idle+0x1\n  unix`thread_start+0x8\n  2\n")
        self.assertEqual(self.running(text), {"dispatch_hilevel": 2})

    def test_the_waits_of_python(self):
        for file, name in WAITS + WORK:
            expected = {"spin": 1} if (file, name) in WAITS else {"spin": 1, name: 1}
            frames = [{"name": name, "file": file}, {"name": "spin"}]
            for text in (f"main;{name} ({file}:3) 1\nspin 1\n",
                         f"P1;T0:1;{file}:{name}:3 1\nspin 1\n",
                         speedscope(frames, [[0], [1]], "MainThread")):
                with self.subTest(text):
                    self.assertEqual(self.running(text), expected)

    def test_the_conditions_file_and_unless(self):
        rules = self.write("rules", "blocked file ^a[.]py$\nblocked frame ^pool$ unless ^job$\n")
        text = "m;f (a.py:1) 1\nm;g (b.py:1) 2\npool;job;h 4\njob;pool;i 8\npool;j 16\n"
        self.assertEqual(self.running(text, "--config", rules), {"g": 2, "h": 4})
        self.refused("--config", self.write("rules", "blocked unless job\n"), "in",
                     saying=["rules:1", "needs a frame"])


class Recorded(Case):
    """The programs lie beside their recordings. Values are sums over perf script."""

    def files(self, name):
        return "--metric=wall", *(FIXTURES / "waits" / f"{name}.{end}" for end in ("data.gz", "nm"))

    def wakers(self, *args):
        return column(self.report("labels", "--split=waker", *self.files("convoy"), *args), "self")

    def test_a_lock_is_waited_for_until_its_holder_wakes_the_thread(self):
        self.assertGreater(self.wakers("--focus=^serve_request$")["logger"], 160_000_000)

    def test_a_timer_that_fires_on_another_threads_cpu_is_no_waker(self):
        self.assertEqual(list(self.wakers("--thread=^stats$")), ["(none)"])

    def test_a_woken_thread_waits_for_a_cpu(self):
        waited = self.selves(*self.files("crowd"))["(waiting for a CPU)"]
        self.assertEqual(round(waited / 1_000_000), 2521)

    def test_a_starved_thread_waits_in_no_function(self):
        rows = self.report("threads", *self.files("crowd"))["rows"]
        self.assertEqual(rows[-1]["waits_in"], "(waiting for a CPU)")

    def test_outside_the_program_a_wait_is_named_outside_the_kernel(self):
        chain = "\t1 schedule ([kernel.kallsyms])\n\t2 read (/lib/libc.so.6)\n"
        text = self.write("text", f"app 1/2 1.0: 1 cycles:\n{chain}\n")
        row, = self.report("threads", text, "--mark-blocked=schedule")["rows"]
        self.assertEqual(row["waits_in"], "read")

    def test_asking_for_wakers_in_another_metric_says_where_they_are(self):
        done = self.run_profnav("--report=threads", "--split=waker", *self.files("convoy")[1:])
        self.assertIn("in the metric wall", done.err)
