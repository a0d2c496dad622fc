"""Recordings made on the spot, against what perf itself reports of them."""

import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

from harness import Case, column

PROGRAM = r"""
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define WORK(name, milliseconds) __attribute__((noinline)) void name(void) { \
    for (clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;) \
        for (int i = 0; i < 200000; i++) sink += i; }

volatile long sink;
WORK(heavy, 60)
WORK(light, 20)
WORK(in_order, 10)
WORK(in_handler, 20)
__attribute__((noinline)) void middle(void) { heavy(); sink++; }
__attribute__((noinline)) void doze(void) { usleep(100000); sink++; }
int compare(const void *a, const void *b) { in_order(); return a < b; }
void handle(int signal) { in_handler(); sink += signal; }

int main(void)
{
    char items[3] = {0};

    middle();
    light();
    qsort(items, 3, 1, compare);
    signal(SIGUSR1, handle);
    raise(SIGUSR1);
    doze();
    return 0;
}
"""

SCRIPT = """
function alpha(n) { let s = 0; for (let i = 0; i < n; i++) s = (s + i * 3) % 1009; return s; }
function beta(n) { let s = 1; for (let i = 0; i < n; i++) s = (s * 5 + i) % 2003; return s; }
for (let round = 0; round < 3; round++) {
    for (let i = 0; i < 20; i++) { alpha(200000); beta(100000); }
    gc();
}
"""


class Recorded(Case):
    def tool(self, *command):
        if not shutil.which(command[0]):
            self.skipTest(f"{command[0]} is not installed")
        return subprocess.run(command, capture_output=True, cwd=self.folder, env=self.env,
                              stdin=subprocess.DEVNULL, timeout=120)

    def record(self, *args, output="perf.data"):
        done = self.tool("perf", "record", "-N", "--no-bpf-event", "-o", output, *args)
        if done.returncode:
            self.skipTest(f"recording is refused: {done.stderr.decode().strip()[:80]!r}")
        if output == "-":
            self.write("perf.data", done.stdout)
        lacking = re.search(r"lacks (zstd|elfutils)|without elfutils",
                            self.run_profnav("--report", "info", "perf.data", status=None).err)
        if lacking:
            self.skipTest(f"this build {lacking[0]}")

    def leaves_by_perf(self, module, file="perf.data"):
        """The samples of each function in the modules that match."""
        text = self.tool("perf", "script", "-G", "-F", "ip,sym,dso", "-i", file).stdout.decode()
        lines = re.findall(r"^ *[0-9a-f]+ (.*) \((.*)\)$", text, re.MULTILINE)
        return Counter(name for name, path in lines if re.search(module, path))

    def leaves(self, module, *args):
        report = self.report("flat", "--raw", "--no-inline", "--metric", "samples", "perf.data",
                             *args)
        report["rows"] = [row for row in report["rows"] if row["module"] == module]
        return column(report, "self")


class Native(Recorded):
    def run_program(self, *options, flags="-fno-omit-frame-pointer", **more):
        self.write("program.c", PROGRAM)
        built = self.tool("cc", "-O1", "-g", *flags.split(), "-o", "program", "program.c")
        self.assertEqual(built.returncode, 0, built.stderr)
        self.record("-e", "cpu-clock/freq=999/", *options, "--", "./program", **more)

    def assert_like_perf(self):
        wanted, found = self.leaves_by_perf("/program$"), self.leaves("program")
        self.assertGreater(wanted["heavy"], 0)
        for name in "heavy", "light", "in_order", "in_handler", "middle", "main":
            self.assertEqual(found.get(name, 0), wanted[name], name)

    def assert_called(self, leaf, chain):
        stacks = [stack for stack in self.folded("perf.data") if stack.endswith(f";{leaf}")]
        self.assertTrue(stacks)
        for stack in stacks:
            self.assertRegex(stack, chain)

    def test_frame_pointers(self):
        self.run_program("-g")
        self.assert_like_perf()
        self.assert_called("heavy", "main;middle;heavy$")

    def test_compressed(self):
        self.run_program("-g", "-z")
        self.assert_like_perf()

    def test_pipe(self):
        self.run_program("-g", output="-")
        self.assert_like_perf()

    def test_directory(self):
        self.run_program("-g", "--threads", "--buildid-mmap")
        self.assert_like_perf()

    def test_copied_stacks_are_unwound_through_libraries_and_signals(self):
        self.run_program("--call-graph", "dwarf,32768", flags="-fomit-frame-pointer")
        self.assert_like_perf()
        self.assert_called("heavy", "main;middle;heavy$")
        self.assert_called("in_order", "main;.*;compare;in_order$")
        self.assert_called("in_handler", "main;.*;handle;in_handler$")

    def test_unwinding_by_debug_frame_and_never_by_another_build(self):
        self.run_program("--call-graph", "dwarf",
                         flags="-fomit-frame-pointer -fno-asynchronous-unwind-tables -no-pie")
        self.assert_called("heavy", "main;middle;heavy$")
        self.tool("cc", "-O0", "-o", "program", "program.c")
        self.assertRegex(self.run_profnav("--report", "flat", "perf.data").err,
                         "chains end in .*/program")

    def test_time_off_the_cpu(self):
        self.run_program("-e", "context-switches/period=1/", "--switch-events",
                         "--call-graph", "dwarf")
        totals = [column(self.report("flat", "perf.data", "--metric", "wall", "--blocked", choice),
                         "total") for choice in ("include", "exclude")]
        self.assertGreater(totals[0]["doze"], 90_000_000)
        self.assertLess(totals[1].get("doze", 0), totals[0]["doze"] / 2)
        self.assertIn("heavy", totals[1])


class Labels(Recorded):
    PROGRAM = r"""
    #include <pthread.h>
    #include <sys/prctl.h>
    #include <unistd.h>

    static int ends[2];

    static void *feed(void *unused)
    {
        prctl(PR_SET_NAME, "feeder");
        for (int i = 0; i < 10; i++)
            usleep(10000), write(ends[1], "x", 1);
        return unused;
    }

    int main(void)
    {
        pthread_t thread;
        char byte;

        pipe(ends);
        pthread_create(&thread, 0, feed, 0);
        for (int i = 0; i < 10; i++)
            read(ends[0], &byte, 1);
        return pthread_join(thread, 0);
    }
    """

    def labels(self, key, *args):
        rows = self.report("labels", *args)["rows"]
        return column({"rows": [row for row in rows if row["key"] == key]}, "self")

    def script(self, *options):
        return self.tool("perf", "script", "-i", "perf.data", *options).stdout.decode()

    def test_cpus_and_processes_against_perf_script(self):
        count = "i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done"
        self.record("-e", "cpu-clock", "--sample-cpu", "--", "sh", "-c",
                    f"{count}; exec awk 'BEGIN {{ while (i < 2000000) i++ }}'")
        wanted = {"process": Counter(), "cpu": Counter()}
        for name, cpu, period in re.findall(r"(\S+) +\[(\d+)\] +(\d+)",
                                            self.script("-F", "comm,cpu,period")):
            wanted["process"][name] += int(period)
            wanted["cpu"][str(int(cpu))] += int(period)
        self.assertLessEqual({"sh", "awk"}, set(wanted["process"]))
        self.write("perf.txt", self.script("-F", "+pid"))
        for file in "perf.data", "perf.txt":
            self.assertEqual({key: self.labels(key, file) for key in wanted}, wanted)

    def test_wakers_in_a_file_a_pipe_and_text(self):
        wall = "--metric", "wall"
        self.write("reader.c", self.PROGRAM)
        self.assertEqual(self.tool("cc", "-pthread", "-o", "reader", "reader.c").returncode, 0)
        for output in "perf.data", "-":
            self.record("-g", "-e", "cpu-clock,sched:sched_switch,sched:sched_waking",
                        "--switch-events", "--", "./reader", output=output)
            wakers = self.labels("waker", "perf.data", *wall, "--thread", "^reader$")
            self.assertGreater(wakers["feeder"], 50_000_000)
            text = self.script("--ns", "--show-switch-events", "--show-task-events")
            for key in ("state", "waker") if "try_to_wake_up" in text else ("state",):
                self.assertEqual(self.labels(key, self.write("perf.txt", text), *wall),
                                 self.labels(key, "perf.data", *wall))


class Node(Recorded):
    def run_script(self, *flags):
        self.tool("node", "--version")
        self.write("app.js", SCRIPT)
        self.record("-e", "cpu-clock", "-F", "999", "-g", "-k", "mono", "--", "node", "--expose-gc",
                    "--no-logfile-per-isolate", "--no-turbo-inlining", *flags, "app.js")

    def assert_same_functions(self, found, wanted):
        def by_function(counts):
            return [sum(n for name, n in counts.items() if re.search(rf"\W{function}\b", name))
                    for function in ("alpha", "beta")]

        self.assertEqual(by_function(found), by_function(wanted))
        self.assertGreater(by_function(found)[0], 0)

    def test_each_kind_of_log_agrees_with_perf(self):
        self.run_script("--ll-prof", "--gc-fake-mmap=./marker", "--logfile=v8.log",
                        "--perf-basic-prof")
        pid = self.tool("perf", "script", "-G", "-F", "pid").stdout.split()[0].decode()
        perf_map = Path(f"/tmp/perf-{pid}.map")
        self.addCleanup(perf_map.unlink, missing_ok=True)
        wanted = self.leaves_by_perf(r"perf-\d+\.map")
        for given, used in ([], "v8.log"), (["v8.log.ll"], "v8.log"), ([perf_map], perf_map.name):
            self.assert_same_functions(self.leaves("[JIT]", *given), wanted)
            info = self.run_profnav("--report", "info", "perf.data", *given).out
            self.assertRegex(info, f"JIT names from .*{used}")
            self.assertNotIn("markers", info)

    def test_a_jitdump_agrees_with_perf_inject(self):
        self.run_script("--perf-prof")
        if self.tool("perf", "inject", "-j", "-i", "perf.data", "-o", "jitted.data").returncode:
            self.skipTest("perf inject does not work")
        wanted = self.leaves_by_perf("jitted-", "jitted.data")
        self.assert_same_functions(self.leaves("[JIT]"), wanted)
        self.assertIn("app.js:2", "".join(self.selves("perf.data", "--by", "line")))
