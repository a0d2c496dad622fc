"""The explorer on input that goes on: pipes, files that are followed, and recordings."""

import os
import subprocess
import threading
import time

from harness import PROFNAV
from perfdata import PID, Event, JitDump, Recording, SAMPLE_ID_ALL, USE_CLOCKID
from recording import RecordingCase, state_of
from terminal import ScreenCase, command_line

FIRST = "main;parse;lex 5\nmain;draw;blit 3\nmain;draw;clip 1\n"
CODE = 0x10_0000


class SlowPipe(ScreenCase):
    def open_pipe(self, *options):
        os.mkfifo(self.folder / "pipe")
        self.start_shell(f"{command_line(*options)} <pipe")
        self.pipe = open(self.folder / "pipe", "wb", buffering=0)
        self.addCleanup(self.pipe.close)

    def send(self, content):
        self.pipe.write(content.encode() if isinstance(content, str) else content)

    def test_it_grows_under_the_cursor_and_pauses(self):
        self.open_pipe()
        self.send(FIRST)
        self.expect("[live] (standard input)", "9 value", "p pause")
        self.press("Down", "Down")
        self.expect_selected("clip")
        self.send("main;draw;clip 30\n")
        self.expect("39 value")
        self.expect_selected("clip")
        self.press("p")
        self.expect("[paused]")
        self.send("main;save 61\n")
        self.pipe.close()
        self.press("4", "1")
        self.expect("[paused]", "39 value", "p resume")
        self.press("p")
        self.expect("100 value", "save", without=["[live]", "[paused]"])
        self.press("q")
        self.expect("exit 0")

    def test_what_the_other_end_prints_does_not_stay(self):
        self.open_pipe()
        self.send(FIRST)
        self.expect("[live]")
        tty = self.tmux("display", "-p", "-t", self.session, "#{pane_tty}").strip()
        with open(tty, "w") as screen:
            screen.write("\r\nstray\r\n\n")
        self.expect("stray")
        self.send("main;save 1\n")
        self.expect("[live]", "10 value", without=["stray"])

    def test_it_quits_while_the_pipe_is_silent(self):
        self.open_pipe()
        self.send(FIRST)
        self.expect("[live]")
        self.press("q")
        self.expect("exit 0")

    def test_it_waits_for_what_the_query_names(self):
        self.open_pipe("--thread", "late")
        self.send("early 1 1.000000: 1 cycles: 10 a+0x0 (/app)\n" * 4)
        self.expect("Waiting for more, since so far", "late")
        self.send("late 2 2.000000: 1 cycles: 10 b+0x0 (/app)\n" * 4)
        self.expect("[live]", "thread late")

    def test_a_failure_after_the_first_screen(self):
        self.open_pipe("--strict")
        self.send(FIRST)
        self.expect("[live]")
        self.send("main;no count\n")
        self.pipe.close()
        self.expect("[incomplete]", "under --strict")
        self.press("q")
        self.expect("under --strict", "exit 1")

    def test_perf_data_keeps_its_window_right_while_stacks_are_pruned(self):
        def recording(first):
            r = Recording(Event())
            r.mmap("/nowhere/app", CODE, 0x1000)
            for i in range(first, 12000):
                r.sample(*(CODE + 16 * (i >> 2 * digit & 3) for digit in range(8)),
                         period=1 + i, time=2 * 10**9 + i * 10**6)
                if i % 100 == 0:
                    r.round()
            return r.pipe()

        data = recording(0)
        with subprocess.Popen([PROFNAV, "--window", "3s", "--export", "folded", "-o", "window"],
                              cwd=self.folder, env=self.env, stdin=subprocess.PIPE,
                              stderr=subprocess.DEVNULL) as reader:
            for start in range(0, len(data), len(data) // 8):
                reader.stdin.write(data[start:start + len(data) // 8])
                time.sleep(0.12)  # it forgets ten times a second
        tail = self.run_profnav("--export", "folded", stdin=recording(9000)).out
        self.assertEqual(sorted((self.folder / "window").read_text().splitlines()),
                         sorted(tail.splitlines()))

    def send_rounds(self, r):
        """Only what is new. A round is let go of after the next."""
        r.round()
        r.round()
        self.send(r.pipe()[getattr(self, "sent", 0):])
        self.sent = len(r.pipe())

    def test_a_perf_map_is_read_as_it_grows(self):
        self.open_pipe()
        r = Recording(Event())
        r.mmap("//anon", CODE, 0x1000)
        r.sample(CODE + 4, period=3)
        self.send_rounds(r)
        self.expect("[live]", "[JIT]")
        log = self.write(f"perf-{PID}.map", f"{CODE:x} 10 first_name\n")
        r.sample(CODE + 0x24, period=4, time=10**10)
        self.send_rounds(r)
        self.expect_row("3", "first_name")
        log.write_text(log.read_text() + f"{CODE + 0x20:x} 10 second\n{CODE:x} 10 last_name\n")
        self.pipe.close()
        self.expect_row("4", "second")
        self.expect("last_name", without=["first_name", "[live]"])

    def test_a_jitdump_names_only_what_was_there(self):
        self.open_pipe()
        r, dump = Recording(Event(flags=SAMPLE_ID_ALL | USE_CLOCKID, clock=1)), JitDump()
        path = self.write(f"jit-{PID}.dump", dump.data)
        r.mmap("//anon", CODE, 0x1000)
        r.mmap(str(path), 0x9000, 0x1000)
        r.sample(CODE + 4, period=3, time=2 * 10**9)
        r.sample(CODE + 0x24, period=5, time=2 * 10**9)
        self.send_rounds(r)
        self.expect("[live]", "8 ns")
        dump.load(10**9, "was_there", CODE, 16)
        dump.load(3 * 10**9, "came_later", CODE + 0x20, 16)
        path.write_bytes(dump.data)
        r.sample(CODE + 4, period=1, time=4 * 10**9)
        self.send_rounds(r)
        self.pipe.close()
        self.expect_row("4", "was_there")
        self.expect(without=["came_later", "[live]"])


class Followed(ScreenCase):
    def append(self, content, name="log"):
        with open(self.folder / name, "ab") as log:
            log.write(content.encode() if isinstance(content, str) else content)

    def test_from_empty_through_a_reload_until_it_shrinks(self):
        self.write("log", "")
        self.start_shell(command_line("--follow", "log"))
        self.expect("Loading log")
        self.append(FIRST + "main;sa")
        self.expect("[live] log", "9 value")
        self.append("ve 11\n")
        self.expect_row("11", "save")
        self.press("R")
        self.expect("reloaded")
        self.append("main;save 1\n")
        self.expect("[live] log", "21 value")
        self.write("log", "")
        self.expect("the file shrank", without=["[live]"])

    def test_a_file_that_is_replaced(self):
        self.write("log", FIRST)
        self.start("--follow", "log")
        self.write("new", "a;b 77\n").rename(self.folder / "log")
        self.expect("another file has taken its place", "9 value", without=["[live]"])
        self.press("R")
        self.expect("[live] log", "77 value")

    def test_opening_another_file_ends_it(self):
        self.write("log", FIRST)
        self.write("other", "a;b 77\n")
        self.start("--follow", "log")
        self.press(":", "open other", "Enter")
        self.expect("77 value", without=["[live]"])
        self.append("main;save 1\n")
        self.press("Y")
        self.assertNotIn("--follow", self.clipboard())

    def test_the_base_is_read_first(self):
        self.write("log", FIRST)
        self.write("base", "main;parse;lex 7\n")
        self.start("--follow", "log", "--base", "base")
        self.expect("[live] log vs base")

    def test_it_is_followed_between_two_bases(self):
        self.write("log", FIRST)
        self.write("a", "main;parse;lex 7\n")
        self.write("b", "main;parse;lex 2\n")
        self.start("--jobs", 4, "--follow", "--base", "a", "log", "--base", "b")
        self.expect("[live] log vs")
        self.append("main;saving 100\n")
        self.expect("saving")

    def test_perf_data_that_is_being_written(self):
        r = Recording(Event())
        r.sample(CODE, period=3)
        r.round()
        r.round()
        start = r.file(finished=False)
        self.write("perf.data", start)
        self.start("--follow", "perf.data")
        self.expect("[live]", "3 ns")
        r.sample(CODE, period=4)
        r.command("perf")
        self.append(r.file()[len(start):], "perf.data")
        self.expect("7 ns", "1 warning", without=["[live]"])

    def test_the_wait_for_its_first_lines_is_a_part_of_the_duration(self):
        self.write("log", "")
        threading.Timer(2, self.append, [FIRST]).start()
        late = threading.Timer(5.8, self.append, ["main;late 1\n"])
        late.start()
        self.addCleanup(late.cancel)
        self.assertEqual(self.selves("--follow", "--duration", "4s", "log"),
                         {"lex": 5, "blit": 3, "clip": 1})

    def test_reports_wait_for_the_duration(self):
        self.write("log", FIRST)
        self.assertEqual(self.selves("--follow", "--duration", "200ms", "log"), self.selves("log"))
        self.write("whole.json", '[{"ph":"X","name":"a","ts":1,"dur":2,"pid":1,"tid":1}]')
        self.assertIn("not followed", self.run_profnav("--follow", "whole.json").err)
        self.assertIn("all of it is kept", self.run_profnav("--window", "1s", "log").err)


class Watched(ScreenCase, RecordingCase):
    def test_a_process_is_watched_and_left_alone(self):
        running = self.start_program(self.compile(), 60)
        self.start("--pid", running.pid, "--window", "5s", "--waits")
        self.expect(f"[live, last 5.00 s] planted_threads (pid {running.pid})")
        self.press("3")
        self.expect("waiter")
        self.press("R")
        self.expect("read only once")
        self.press("q")
        self.expect("exit 0")
        self.assertIn(state_of(running.pid), ["R", "S"])

    def test_an_idle_process(self):
        running = self.start_program("sh", "-c", "echo started; read line")
        self.eventually(lambda: state_of(running.pid) == "S", "it to sleep")
        self.start("--pid", running.pid)
        self.expect("Nothing has run so far. Record with --waits")

    def test_a_command_has_a_page_and_its_failure_is_shown(self):
        script = (r"printf 'PIPED\033[2J\033]0;x\a\r\n10%%\r99%%\n'; echo DIRECT >/dev/tty; "
                  f"until [ -e go ]; do {self.compile()} 0.2 1 >/dev/null; done; exit 3")
        self.start("--run", "sh", "-c", script)
        self.expect("hot_function", without=["PIPED", "DIRECT"])
        self.press("!")
        self.expect(r"PIPED\x1b]0;x", " 99%", "/dev/tty", without=["10%"])
        self.write("go", "")
        self.expect("the command failed with status 3", without=["[live]"])

    def test_quitting_ends_the_command(self):
        for key in ["q", "C-c"]:
            self.start("--run", "sh", "-c", f"sleep 60 & echo $$ $! >pids; {self.compile()} 60")
            self.expect("hot_function")
            self.press(key)
            for pid in (self.folder / "pids").read_text().split():
                self.eventually(lambda: not state_of(pid), f"{pid} to end")

    def test_opening_a_file_ends_it_too(self):
        self.write("other", "a;b 77\n")
        self.start("--run", "sh", "-c", f"echo $$ >pid; exec {self.compile()} 60 1")
        self.expect("hot_function")
        self.press(":", "open other", "Enter")
        self.expect("77 value", without=["[live]", "! output"])
        self.assertEqual(state_of((self.folder / "pid").read_text().strip()), "")
