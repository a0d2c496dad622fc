"""Thread dumps: small ones of each dialect, and real ones from the tools that are at hand."""

import os
import re
import shutil
import signal
import subprocess
import time
from collections import Counter

from harness import FIXTURES, Case, column

DUMPS = FIXTURES / "formats" / "thread-dump"
JAVA = (DUMPS / "java.txt").read_text()
DEADLOCK = """\
Found one Java-level deadlock:
=============================
"left":
  waiting to lock monitor 0x00007fdd10001a40 (object 0x000000069ec1ef90, a java.lang.Object),
  which is held by "right"

"right":
  which is held by "left"

Java stack information for the threads listed above:
===================================================
"left":
\tat shop.Loom.repeated(Loom.java:14)
"""


class DumpCase(Case):
    def threads(self, *args):
        """By id: the name, the samples and how many of them are running."""
        report = self.report("threads", *args)
        self.assertEqual((report["format"], report["metric"]), ("thread-dump", "samples"))
        return {row["tid"]: (row["name"], row["self"], row["running"]) for row in report["rows"]}

    def states(self, *args):
        rows = self.report("labels", *args)["rows"]
        return {row["name"]: row["self"] for row in rows if row["key"] == "state"}

    def running(self, *args):
        return self.selves("--own", "--blocked", "exclude", *args)


class Dialects(DumpCase):
    def test_java(self):
        path = DUMPS / "java.txt"
        self.assertEqual(self.folded(path), {
            "shop.Loom$$Lambda.run;shop.Loom.weave": 1, "shop.Loom.serve;sun.nio.ch.Net.accept": 1,
            "shop.Ring.poll": 1, "shop.Loom.spin": 1})
        self.assertEqual(self.threads(path), {
            17: ('pool "a" #0', 1, 0), 18: ("door", 1, 0), 19: ("busy", 1, 1),
            20: ("carrier", 1, 1)})
        self.assertEqual(self.states(path), {"BLOCKED": 1, "RUNNABLE": 2, "running": 1})

    def test_a_virtual_thread_takes_the_place_of_its_carrier(self):
        text = JAVA.replace("   Mounted", "\tat jdk.Continuation.run(C.java:1)\n   Mounted")
        self.assertEqual(self.folded("--thread", "20", self.write("dump", text)),
                         {"shop.Loom.spin": 1})

    def test_go(self):
        path = DUMPS / "go.txt"
        self.assertEqual(self.folded(path),
                         {"main.main;panic": 1, "main.weave;main.(*Loom[...]).Take": 1})
        self.assertEqual(self.threads(path), {1: ("main.main", 1, 1), 7: ("main.weave", 1, 0)})
        self.assertEqual(self.states(path), {"running": 1, "chan receive (nil chan)": 1})
        self.assertEqual(column(self.report("flat", "--own", path), "self", "file"),
                         {"/my src/loom.go": 2})

    def test_gdb(self):
        path = DUMPS / "gdb.txt"
        self.assertEqual(self.folded(path), {
            "rest(void (*)(int));pthread_cond_wait;[libc.so.6]": 1,
            "Loom<void (int)>::operator<<;<signal handler called>;"
            "(anonymous namespace)::on_alarm": 1,
            "main;spin": 1})
        self.assertEqual(self.threads(path), {
            33: ("nap (LWP 9)", 1, 0), 32: ("Loom<void (int)>::operator<<", 1, 1),
            31: ("main", 1, 1)})
        self.assertEqual(column(self.report("flat", "--thread", "32", path), "total", "file"),
                         {"loom.cc": 2, None: 1})

    def test_gdb_starts_a_core_file_with_a_frame_of_no_thread(self):
        text = (DUMPS / "gdb.txt").read_text().partition("[Inferior")[0]
        self.assertEqual(self.folded("--thread", "31", self.write("dump", text * 2)),
                         {"main;spin": 2})

    def test_eu_stack(self):
        path = DUMPS / "eu-stack.txt"
        self.assertEqual(self.folded("--raw", path), {
            "__libc_start_main;main;Loom::weave(char const*, int)": 1,
            "unknown!+0x55a64bb961d5;clock_nanosleep;[libc.so.6]": 1})
        [row] = self.report("flat", "--blocked", "exclude", "--match", "weave", path)["rows"]
        self.assertEqual((row["module"], row["file"]), ("loom", "./loom.cc"))

    def test_py_spy(self):
        path = DUMPS / "py-spy.txt"
        self.assertEqual(self.folded(path),
                         {"<module>;read": 1, "rest;lock_acquire;[libc.so.6]": 1})
        self.assertEqual(self.threads(path), {51: ("MainThread", 1, 1), 0x70000A1B: ("rest", 1, 0)})
        self.assertEqual(self.states(path), {"active+gil": 1, "idle": 1})

    def test_a_lock_of_a_stripped_library_is_a_wait_once_it_goes_further(self):
        frames = ["?? () from /lib/libc.so.6", "pthread_mutex_lock () from /lib/libc.so.6"]
        text = "".join(
            f"Thread {n} (LWP {n}):\n" + "".join(f"#{i}  {f}\n" for i, f in enumerate(frames[n:]))
            for n in (0, 1))
        self.assertEqual(self.selves("--blocked", "exclude", self.write("dump", text)),
                         {"pthread_mutex_lock": 1})


class Files(DumpCase):
    def test_one_id_is_one_thread_in_a_file_in_files_and_in_a_folder(self):
        files = [self.write(f"dumps/{n}.txt", JAVA) for n in range(3)]
        for args in [self.write("all", JAVA * 3)], files, [self.folder / "dumps"]:
            threads = self.threads(*args)
            self.assertEqual((len(threads), threads[19]), (4, ("busy", 3, 3)))

    def test_lines_of_a_log_inside_a_stack_are_skipped(self):
        for path in DUMPS.iterdir():
            with self.subTest(path.name):
                noisy = re.sub(r"(?m)^(.+\n)(?=[\t#]|main|    \w+ \()",
                               r"\g<1>12:00:01 INFO tick (3)\n", path.read_text())
                self.assertIn("tick", noisy)
                self.assertEqual(self.folded(self.write("log", noisy)), self.folded(path))

    def test_a_dump_far_down_a_log_needs_its_format_named(self):
        path = self.write("log", "12:00:01 INFO nothing to report\n" * 10000 + JAVA)
        self.refused(path, saying="--input-format thread-dump")
        self.assertEqual(len(self.threads("--input-format", "thread-dump", path)), 4)

    def test_a_deadlock_is_told_once_and_its_stacks_are_no_samples(self):
        report = self.report("flat", "--strict", self.write("dump", (JAVA + DEADLOCK) * 2))
        self.assertEqual(report["total"], 8)
        self.assertNotIn("shop.Loom.repeated", column(report, "total"))
        [warning] = report["warnings"]
        self.assertIn('deadlock of "left", "right"', warning)

    def test_a_deadlock_is_the_first_finding(self):
        paths = [self.write(name, JAVA + DEADLOCK) for name in "ab"]
        texts = [row["text"] for row in self.report("why", *paths)["rows"]]
        self.assertEqual(texts[0], 'The JVM found a deadlock of "left", "right".')
        self.assertNotIn(texts[0], texts[1:])

    def test_a_state_tells_what_is_waited_for(self):
        for state, kind in ("chan send", "a channel"), ("sync.Mutex.Lock", "a lock"):
            text = "".join(f"goroutine {n} [{state}]:\nmain.f()\n\t/a.go:1\n\n" for n in (1, 2))
            self.assertEqual(self.report("why", self.write("dump", text))["rows"][0]["text"],
                             f"main.f waits for {kind} in 2 of the 2 stacks.")

    def test_a_signal_handler_runs_unless_it_waits_itself(self):
        for leaf, running in ("crunch", {"crunch": 1}), ("pause", {}):
            path = self.write("dump", f"Thread 1 (LWP 7):\n#0  {leaf} () at a.c:1\n"
                              "#1  <signal handler called>\n#2  sleep () at b.c:2\n"
                              "#3  main () at /usr/include/c++/12/bits/stl_vector.h:3\n")
            self.assertEqual(self.selves("--blocked", "exclude", path), running)
            self.assertIn("main", column(self.report("flat", "--own", path), "total"))

    def test_a_panic_amid_folded_stacks_is_no_dump(self):
        text = "main;work 2\n" * 20 + "panic: x\n\ngoroutine 1 [running]:\nmain.f()\n\t/a.go:1\n"
        self.assertEqual(self.selves(self.write("both", text)), {"work": 40})

    def test_what_is_nearly_a_dump_gets_its_remedy(self):
        prefixed = "".join(f"Dec 31 18:00:00 h java[1]: {line}\n" for line in JAVA.splitlines())
        for text, remedy in ((prefixed, "journalctl -o cat"),
                             ("#0  f () at a.c:1\n#1  g () at a.c:2\n", "thread apply all bt"),
                             ("Attaching to process ID 7\nDebugger attached successfully.\n",
                              "jstack PID")):
            self.refused(self.write("text", text), saying=remedy)

    def test_goroutines_without_a_stack_are_told_of(self):
        text = (DUMPS / "go.txt").read_text() + (
            "goroutine 9 [running]:\n\tgoroutine running on other thread; stack unavailable\n")
        [warning] = self.report("flat", self.write("dump", text))["warnings"]
        self.assertIn("left out running goroutines", warning)

    def test_a_thread_that_the_end_of_the_file_cuts_is_left_out(self):
        for name, last, tid in [
            ("java.txt", "Loom.serve(Lo", 18), ("go.txt", "main.wea", 7),
            ("go.txt", "0x2}, 0x0?)\n", 7), ("gdb.txt", "in main (", 31),
            ("gdb.txt", "operator<< (\n", 32), ("py-spy.txt", "rest (lo", 0x70000A1B),
        ]:
            with self.subTest(last):
                path = self.write("dump", "".join((DUMPS / name).read_text().partition(last)[:2]))
                self.assertNotIn(tid, self.threads(path))
                self.refused("--strict", path, saying=f"left out thread {tid}")

    def test_a_command_undoes_the_opening_on_own_code(self):
        for args, undoes in ([], True), (["--own"], False):
            [row] = self.report("why", DUMPS / "java.txt", *args)["rows"]
            self.assertEqual("--own=off" in row["command"], undoes)

    def test_a_header_alone_is_no_dump(self):
        self.refused(self.write("log", "goroutine 1 [running]:\nand then it stopped\n"),
                     saying="no known kind")


class Recorded(DumpCase):
    def needs(self, *tools):
        for tool in tools:
            if not shutil.which(tool):
                self.skipTest(f"{tool} is not installed")

    def tool(self, *command):
        return subprocess.run(command, cwd=self.folder, env=self.env, capture_output=True,
                              text=True, timeout=120)

    def start(self, *command):
        """Returns once the program has printed a line. It ends with the test."""
        process = subprocess.Popen(command, cwd=self.folder, env=self.env, text=True,
                                   stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        self.assertEqual(process.stdout.readline(), "ready\n")
        return process

    def test_jstack(self):
        self.needs("java", "javac", "jstack", "jcmd")
        self.write("Loom.java", """
            public class Loom {
                static volatile int held;
                static void tangle(Object first, Object second) {
                    synchronized (first) {
                        synchronized (Loom.class) { held++; }
                        while (held < 2) Thread.yield();
                        synchronized (second) { held++; }
                    }
                }
                static void spin() { System.out.println("ready"); while (held < 9) {} }
                public static void main(String[] args) {
                    Object a = new Object(), b = new Object();
                    Thread left = new Thread(() -> tangle(a, b), "left");
                    Thread right = new Thread(() -> tangle(b, a), "right");
                    left.start();
                    right.start();
                    while (held < 2 || left.getState() != Thread.State.BLOCKED
                           || right.getState() != Thread.State.BLOCKED) Thread.yield();
                    spin();
                }
            }""")
        self.tool("javac", "Loom.java").check_returncode()
        pid = str(self.start("java", "-cp", ".", "Loom").pid)
        text = self.tool("jstack", "-l", pid).stdout + self.tool("jcmd", pid, "Thread.print").stdout
        path = self.write("dump", text)
        self.assertEqual(self.states(path), Counter(re.findall(r"State: (\w+).*\n\tat ", text)))
        self.assertEqual(self.running(path), {"Loom.spin": 2})
        self.assertEqual(self.selves("--label", "state=BLOCKED", path), {"Loom.tangle": 4})
        self.assertIn('deadlock of "', self.report("flat", path)["warnings"][0])

    def test_go(self):
        self.needs("go")
        self.write("loom.go", """package main
            import ("fmt"; "os"; "runtime/pprof"; "time")
            func await(c chan int) { <-c }
            func main() {
                if len(os.Args) > 1 { await(make(chan int)) }
                for i := 0; i < 5; i++ { go await(make(chan int)) }
                time.Sleep(100 * time.Millisecond)
                pprof.Lookup("goroutine").WriteTo(os.Stderr, 2)
                fmt.Println("ready")
                time.Sleep(time.Hour)
            }""")
        self.env.update(CGO_ENABLED="0", GOCACHE=f"{self.folder}/cache")
        self.tool("go", "build", "-o", "loom", "loom.go").check_returncode()
        process = self.start("./loom")
        process.send_signal(signal.SIGQUIT)
        text = process.stderr.read()
        path = self.write("dump", text)
        self.assertEqual({tid: row[1] for tid, row in self.threads(path).items()},
                         Counter(map(int, re.findall(r"(?m)^goroutine ([1-9]\d*) .*\n\S", text))))
        self.assertEqual(self.selves("--own", path)["main.await"], 10)
        report = self.report("flat", self.write("dump", self.tool("./loom", "stuck").stderr))
        self.assertIn("deadlock", report["warnings"][0])

    def native(self, *command):
        """Dumps a C program with a command that ends in its id."""
        self.needs("cc", command[0])
        self.write("loom.c", r"""
            #include <pthread.h>
            #include <sys/prctl.h>
            #include <unistd.h>
            pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
            void *queue_up(void *unused) { pthread_mutex_lock(&lock); return unused; }
            void *rest(void *unused) { sleep(1000); return unused; }
            int main(void) {
                pthread_t thread;
                prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
                pthread_mutex_lock(&lock);
                pthread_create(&thread, 0, queue_up, 0);
                pthread_create(&thread, 0, rest, 0);
                write(1, "ready\n", 6);
                for (;;) {}
            }""")
        self.tool("cc", "-g", "-pthread", "-o", "loom", "loom.c").check_returncode()
        pid = self.start("./loom").pid
        time.sleep(0.2)
        done = self.tool(*command, str(pid))
        if "Operation not permitted" in done.stderr:
            self.skipTest("attaching to a process is not permitted")
        path = self.write("dump", done.stdout)
        self.assertEqual(set(self.threads(path)), set(map(int, os.listdir(f"/proc/{pid}/task"))))
        self.assertEqual(self.selves("--own", path), {"main": 1, "queue_up": 1, "rest": 1})
        self.assertEqual(self.running(path), {"main": 1})

    def test_gdb(self):
        self.native("gdb", "-nx", "-batch", "-ex", "thread apply all bt full", "-p")

    def test_eu_stack(self):
        self.native("eu-stack", "-i", "-m", "-s", "-p")
