"""--run and --pid, on programs of our own."""

import errno
import os
import re
import resource
import shutil
import signal
import subprocess
import unittest
from collections import Counter
from pathlib import Path

from harness import PROFNAV, Case, column
from recording import RecordingCase, state_of

PARANOID = Path("/proc/sys/kernel/perf_event_paranoid")
UNSHARE = ["unshare", "--map-root-user", "--mount", "--pid", "--fork", "--kill-child"]


class Recorded(RecordingCase):
    def check_both_ways(self, **user):
        """Frame pointers, and unwinding where there are none."""
        for graph, flags in [("fp", []), ("dwarf", ["-fomit-frame-pointer"])]:
            with self.subTest(graph):
                program = self.compile("planted_threads", *flags)
                how = ("--call-graph", graph)
                self.assert_planted(*how, "--run", program, 0.4, **user)
                running = self.start_program(program, 60, **user)
                warnings = self.assert_planted(*how, "--pid", running.pid, "--duration", "400ms",
                                               **user)
                self.assertIn(state_of(running.pid), "RS")
                self.assertIsNone(running.poll())
                self.end_group(running)
        return warnings

    def test_as_root(self):
        if os.geteuid():
            self.skipTest("we are not root")
        self.assertNotIn("user space only", self.check_both_ways())

    def test_as_an_ordinary_user(self):
        warnings = self.check_both_ways(**self.ordinary_user())
        self.assertEqual("user space only" in warnings, int(PARANOID.read_text()) > 1)

    def test_cut_chains_call_for_dwarf(self):
        self.write("bare.c", "__attribute__((noinline)) void f(void) {"
                   '__asm__ volatile("" ::: "memory"); for (volatile int i = 0; i < 1 << 28; i++);}'
                   "int main(void) { f(); }")
        subprocess.run(["cc", "-O2", "-fomit-frame-pointer", "bare.c", "-o", "bare"],
                       cwd=self.folder, check=True)
        self.assertIn("record with --call-graph dwarf", self.run_profnav("--run", "./bare").err)

    def test_waits_of_a_thread_that_hardly_runs(self):
        program = self.compile()
        for user in [{}, self.ordinary_user()]:
            running = self.start_program(program, 60, **user)
            for what in [("--pid", running.pid, "--duration", 0.5), ("--run", program, 0.5)]:
                report = self.report("threads", "--waits", *what, **user)
                self.assertEqual(report["metric"], "wall")
                waiter, = (row for row in report["rows"] if row["name"] == "waiter")
                self.assertGreater(waiter["self"], 10 * waiter["running"])
            self.end_group(running)

    def test_who_wakes_it(self):
        done = self.run_profnav("--waits", "--save", "saved", "--run", self.compile(), 0.5)
        if "that needs root" in done.err:
            self.skipTest("wake-ups may not be recorded")
        self.assertNotIn("not counts of samples", self.run_profnav("saved", "--report", "why").out)
        stacks = self.folded("saved", "--thread", "waiter", "--label", "waker=planted_threads",
                             "--label", "state=sleeping")
        self.assertTrue(stacks)
        self.assertTrue(all("waiter;" in stack for stack in stacks), stacks)

    def test_a_thread_that_never_wakes(self):
        running = self.start_program("sh", "-c", "echo started; read line")
        self.eventually(lambda: state_of(running.pid) == "S", "it to sleep")
        row, = self.report("threads", "--waits", "--pid", running.pid, "--duration", 0.2)["rows"]
        self.assertEqual((row["name"], row["running"], row["self"] > 0), ("sh", 0, True))
        self.refused("--pid", running.pid, "--duration", 0.2, saying="it hardly ran; --waits")

    @unittest.skipUnless(shutil.which("perf"), "perf is not installed")
    def test_perf_reads_the_same_counts(self):
        program = self.compile()
        for options in [[], ["--waits"], ["--call-graph", "dwarf"]]:
            with self.subTest(options):
                live = column(self.report("flat", "--metric", "samples", "--no-inline", "--save",
                                          "saved", *options, "--run", program, 0.3), "self")
                self.assertEqual(live, self.selves("saved", "--metric", "samples", "--no-inline"))
                report = subprocess.run(
                    "perf report -i saved --stdio --no-children -g none -F sample,sym".split(),
                    cwd=self.folder, env=self.env, capture_output=True, text=True, check=True)
                theirs = Counter()
                for count, name in re.findall(r"(\d+) +\[.\] (\S+)",
                                              report.stdout.split("# Samples:")[1]):
                    theirs[name] += int(count)
                self.assertEqual(sum(theirs.values()), sum(live.values()))
                for name in ["hot_function", "child_work"]:
                    self.assertEqual(theirs[name], live[name])

    @unittest.skipUnless(shutil.which("perf"), "perf is not installed")
    def test_perf_unwinds_what_is_saved(self):
        program = self.compile("planted_threads", "-fomit-frame-pointer")
        running = self.start_program(program, 60)
        for what in [("--pid", running.pid), ("--run", program, 60)]:
            self.run_profnav("--call-graph", "dwarf", "--save", "saved", "--duration", 0.2, *what)
            script = subprocess.run("perf script -i saved -F ip,sym".split(), cwd=self.folder,
                                    env=self.env, capture_output=True, text=True, check=True)
            self.assertRegex(script.stdout, r"hot_function\n.* keep_busy\n")

    def test_tasks_that_are_too_short_to_be_sampled(self):
        loop = "for i in $(seq 200); do env true; done"
        report = self.report("why", "--frequency", 20, "--waits", "--run", "sh", "-c", loop)
        self.assertRegex("".join(report["warnings"]), "ended before their first sample")
        self.assertIn("in threads too short to be sampled: a higher --frequency",
                      "".join(row["text"] for row in report["rows"]))

    def test_time_in_the_kernel_is_running_time_even_where_it_is_not_sampled(self):
        reader = "dd if=/dev/urandom of=/dev/null bs=1M status=none".split()
        user = self.ordinary_user()
        how = ("--waits", "--duration", 0.5, "--run", *reader)
        thread, = self.report("threads", *how, **user)["rows"]
        self.assertGreater(thread["self"], 0.4e9)
        selves = self.selves("--blocked", "exclude", *how, **user)
        if int(PARANOID.read_text()) > 1:
            self.assertEqual(max(selves, key=selves.get), "(not sampled)")
            rows = self.report("why", *how, **user)["rows"]
            self.assertNotIn("hot", [row["kind"] for row in rows])
            self.assertIn("of the time on a CPU has no sample", "".join(r["text"] for r in rows))

    def test_threads_that_start_while_it_attaches_count_once(self):
        running = self.start_program(self.compile("churning_threads"), "saved")
        rows = self.report("threads", "--pid", running.pid, "--save", "saved", "--metric",
                           "samples", "--focus", "last_work")["rows"]
        self.assertEqual(len(rows), int(running.stdout.read()))
        self.assertLess(max(row["self"] for row in rows), 50)  # it would be 60 with two events

    def test_rings_shrink_to_the_limit_on_locked_memory(self):
        def lock_nothing():
            resource.setrlimit(resource.RLIMIT_MEMLOCK, (0, 0))
        how = ("--waits", "--run", self.compile(), 0.4)
        user = {"preexec_fn": lock_nothing, **self.ordinary_user()}
        # Other recordings of that user share the allowance, for as long as they last.
        self.eventually(lambda: "hot_function" in self.run_profnav(*how, status=None, **user).out,
                        "a recording")

    def test_lost_samples_are_counted(self):
        running = self.start_program(self.compile(), 60)
        recorder = self.spawn(PROFNAV, "--pid", running.pid, "--call-graph", "dwarf,65528",
                              "--save", "saved", "--strict")
        self.eventually(self.saved_selves, "samples")
        recorder.send_signal(signal.SIGSTOP)
        self.run_profnav("--pid", running.pid, "--duration", 0.5)
        recorder.send_signal(signal.SIGCONT)
        recorder.send_signal(signal.SIGINT)
        self.assertRegex(recorder.communicate()[1].decode(), r"the kernel lost [\d,]+ samples")

    def test_a_window(self):
        program = self.compile()
        whole = self.report("flat", "--save", "saved", "--window", "200ms", "--run", program, 0.6)
        self.assertEqual(whole["rows"], self.report("flat", "saved", "--window", "200ms")["rows"])
        self.assertLess(2 * sum(column(whole, "self").values()), sum(self.selves("saved").values()))

    def test_a_program_that_is_gone_keeps_its_names(self):
        program = self.compile()
        self.assert_planted("--run", "sh", "-c", f"{program} 1; rm {program}")
        running = self.start_program(self.compile(), 60)
        os.remove(self.folder / program)
        self.assert_planted("--pid", running.pid, "--duration", 0.3)

    def test_a_container_that_ends_meanwhile(self):
        if subprocess.run([*UNSHARE, "true"], capture_output=True).returncode:
            self.skipTest("user namespaces are refused here")
        self.write("app/planted_threads", "another file")
        self.write("image/empty", "")
        shutil.move(self.folder / self.compile(), self.folder / "image")
        running = self.start_program(*UNSHARE, "sh", "-c",
                                     "mount --bind image app && exec app/planted_threads 2")
        self.assert_planted("--pid", running.pid)


class NoHarm(RecordingCase):
    def test_output_goes_to_standard_error_and_failure_is_told(self):
        script = f"echo out; echo err >&2; {self.compile()} 0.2; exit 3"
        done = self.run_profnav("--report", "flat", "--format", "tsv", "--run", "sh", "-c", script)
        self.assertTrue(done.err.startswith("out\nerr\nstarted\n"), done.err)
        self.assertIn("the command failed with status 3", done.err)
        self.assertNotIn("started", done.out)
        self.run_profnav("--strict", "--run", "sh", "-c", script, status=1)
        self.assertIn("died of signal 9", self.run_profnav("--run", "sh", "-c", "kill -9 $$",
                                                           status=None).err)
        self.refused("--run", "./nothing", saying="./nothing cannot be run: No such file")

    def test_the_end_of_the_duration_ends_all_of_the_command(self):
        script = f"trap '' TERM; timeout 60 sleep 60 & echo $$ $! >pids; {self.compile()} 60"
        self.assertNotIn("command", self.assert_planted("--duration", 0.5, "--run", "sh", "-c",
                                                        script))
        for pid in (self.folder / "pids").read_text().split():
            self.eventually(lambda: not state_of(pid), f"{pid} to end")

    def test_an_interrupt_ends_the_recording_and_the_report_follows(self):
        running = self.start_program(self.compile(), 60)
        recorder = self.spawn(PROFNAV, "--pid", running.pid, "--save", "saved", "--report", "flat",
                              # A background job would pass it on as ignored.
                              preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        self.eventually(lambda: "hot_function" in self.saved_selves(), "samples")
        recorder.send_signal(signal.SIGINT)
        self.assertIn(b"hot_function", recorder.communicate()[0])
        self.assertEqual((recorder.returncode, running.poll()), (0, None))

    def test_kill_9_leaves_the_file_and_the_process_and_ends_a_command(self):
        program = self.compile()
        running = self.start_program(program, 60)
        for what in [("--pid", running.pid),
                     ("--run", "sh", "-c", f"echo $$ >pid; exec {program} 60 1")]:
            self.write("saved", "")
            recorder = self.spawn(PROFNAV, "--save", "saved", *what)
            self.eventually(lambda: "hot_function" in self.saved_selves(), "samples")
            recorder.kill()
            recorder.wait()
            self.assertIn("hot_function", self.saved_selves())
        self.eventually(lambda: not state_of((self.folder / "pid").read_text().strip()), "its end")
        self.assertIn(state_of(running.pid), ["R", "S"])

    def test_nothing_is_overwritten_in_vain(self):
        self.write("saved", "PERFILE2")
        self.refused("--save", "saved", "--run", "./no thing", saying=["cannot be run", "sh -c"])
        self.refused("--save", "saved", "--base", "saved", "--run", "true", saying="it is an input")
        self.assertEqual((self.folder / "saved").read_text(), "PERFILE2")
        self.refused("--save", self.write("notes", "x"), "--run", "true", saying="is no perf.data")
        done = self.run_profnav("--save", "/dev/full", "--run", self.compile(), 0.2, status=1)
        self.assertIn("/dev/full is saved only in part", done.err)
        self.assertIn("hot_function", done.out)

    def filtered(self, cause, *before):
        command = [*before, self.compile("forbid_perf"), str(cause), PROFNAV, "--run", "true"]
        return subprocess.run(command, cwd=self.folder, env=self.env, capture_output=True,
                              text=True).stderr

    def test_a_paranoid_kernel(self):
        """The setting stays as it is: a file covers it, in a mount namespace of the test's own."""
        cover = f"mount --bind {self.write('level', '3')} {PARANOID}"
        if subprocess.run([*UNSHARE, "sh", "-c", cover], capture_output=True).returncode:
            self.skipTest("user namespaces are refused here")
        refusal = self.filtered(errno.EACCES, *UNSHARE, "sh", "-c", f'{cover} && "$@"', "sh")
        self.assertRegex(refusal, "paranoid is 3.*sudo.*sysctl kernel.perf_event_paranoid=2")

    def test_refusals_name_their_cause(self):
        ended = self.spawn("true")
        ended.wait()
        self.refused("--pid", ended.pid, saying=f"there is no process {ended.pid}")
        self.assertRegex(self.filtered(errno.EPERM), "a seccomp filter.*--cap-add PERFMON")
        if os.geteuid() == 0:
            self.refused("--pid", os.getpid(), **self.ordinary_user(),
                         saying="it is another user's (uid 0); run profnav as that user")

    def test_the_command_line_of_a_finding(self):
        program = self.compile()
        for options, end in [([], f" --run {program} 0.5"), (["--save", "saved"], "--own")]:
            rows = self.report("why", *options, "--run", program, 0.5)["rows"]
            command = next(row["command"] for row in rows if row["kind"] == "hot")
            self.assertTrue(command.endswith(end), command)
        self.assertIn(" saved --view ", command)


class Usage(Case):
    def test_what_does_not_go_together(self):
        for args, saying in [
            ("--waits x", "--waits needs --pid or --run"),
            ("--duration 1 x", "--duration needs --pid, --run or --follow"),
            ("--pid 1 --run true", "do not go together"),
            ("--pid 1,2", "the id of one process"),
            ("--run --waits true", "options come before it"),
            ("--call-graph lbr --run true", "takes fp, dwarf"),
            ("--frequency 0 --run true", "a number of samples"),
            ("--window soon x", "a time such as"),
            ("--window 0 x", "a time such as"),
            ("--follow --run true", "--follow is for a file"),
        ]:
            self.refused(*args.split(), saying=saying, status=2)
