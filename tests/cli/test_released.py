"""
What the first release (commit c1bca5e) promised to scripts: options, reports, exit codes,
configuration and exports. Later changes only add to this file; to make it pass, mend the program.
tests/screen/test_released_keys.py does the same for the explorer.

The exports in fixtures/released were written by that release, from kiln.txt (threads.*) and from
after.folded, alone (decimals.*) and against before.folded (comparison.*). Never write them again.
"""

import csv
import gzip
import shutil
from decimal import Decimal

import perfdata
from harness import FIXTURES, Case, column

RELEASED = FIXTURES / "released"
SYMBOLS = FIXTURES / "symbols"

STACKS = {"main;fire;heat": 40, "main;fire;heat;page_fault": 4, "main;fire;fire": 12,
          "main;glaze": 7, "main;glaze;clay::mix": 20, "main;pthread_cond_wait": 15,
          "main;script": 2}
SELVES = {"heat": 40, "clay::mix": 20, "pthread_cond_wait": 15, "fire": 12, "glaze": 7,
          "page_fault": 4, "script": 2}
BEFORE = {"heat": Decimal("1.5"), "glaze": Decimal("2.25"), "crack": Decimal("0.125")}
AFTER = {"heat": Decimal("4.75"), "glaze": 1, "cool": Decimal("0.5")}


def only(*names):
    return {name: SELVES[name] for name in names}


def without(*names):
    return only(*SELVES.keys() - names)


# Options, and the self weights of kiln.txt under them.
FILTERS = {
    "--match ^gl": only("glaze"),
    "--focus glaze": only("glaze", "clay::mix"),
    "--focus glaze --focus @clay": only("clay::mix"),
    "--focus @file:glaze": only("glaze", "clay::mix"),
    "--focus @category:^kernel": only("page_fault"),
    "--ignore fire --ignore glaze": only("pthread_cond_wait", "script"),
    "--hide heat --hide mix": {**without("heat", "clay::mix"), "fire": 52, "glaze": 27},
    "--thread 10": only("heat", "fire", "page_fault"),
    "--thread 10/10": only("heat", "fire", "page_fault"),
    "--thread wheel": without("heat", "fire", "page_fault"),
    "--thread 10 --thread 11": SELVES,
    "--range 1:2": only("fire", "glaze", "page_fault"),
    "--range 2:": only("script"),
    "--range :50ms": {"heat": 30},
    "--range 50000us:0.15": {"heat": 10},
    "--mark-blocked glaze --blocked include": SELVES,
    "--mark-blocked glaze --blocked exclude": without("glaze", "clay::mix"),
    "--mark-blocked main --mark-running glaze --mark-running script --blocked exclude":
        only("glaze", "clay::mix", "script"),
    "--metric page-faults": {"glaze": 3},
    "--top 2": only("heat", "clay::mix"),
    "--top 0": SELVES,
}

# Each choice of --by, and one of its rows.
GROUPINGS = {"function": ("heat", 40), "address": ("heat+0x10", 30), "line": ("heat fire.c:20", 30),
             "file": ("fire.c", 52), "module": ("libclay.so", 20), "package": ("clay", 20)}

# Each choice of --sort, and the first rows when the first second is compared with the rest.
SORTS = {
    "default": "heat clay::mix pthread_cond_wait fire glaze page_fault script main",
    "self": "heat clay::mix pthread_cond_wait fire glaze main",
    "total": "main fire heat clay::mix",
    "name": "clay::mix fire glaze heat",
    "module": "page_fault heat fire glaze",
    "base": "fire glaze page_fault script",
    "change": "heat clay::mix pthread_cond_wait fire glaze page_fault script main",
    "total-change": "main heat fire clay::mix",
}

# A report and its options: its CSV header, that in a comparison, and one of its rows.
REPORTS = {
    "summary": ("section,name,self,running,in_main",
                "section,name,self,base_self,self_change,running,in_main",
                "category,kernel,4,4,"),
    "flat": ("name,module,self,total",
             "name,module,self,base_self,self_change,total,base_total,total_change",
             "heat,kiln,40,44"),
    "category": ("name,self,running,depth",
                 "name,self,base_self,self_change,running,depth",
                 "main program,59,59,0"),
    "threads": ("tid,name,self,running,in_main,pid,runs_in,waits_in",
                "tid,name,self,base_self,self_change,running,in_main,pid,runs_in,waits_in",
                "11,wheel,44,44,7,10,clay::mix,"),
    "tree": ("depth,name,module,self,total",
             "depth,name,module,self,base_self,self_change,total,base_total,total_change",
             "2,heat,kiln,40,44"),
    "callers --symbol fire": ("name,module,total",
                              "name,module,total,base_total,total_change",
                              "main,kiln,56"),
    "callees --symbol fire": ("name,module,total",
                              "name,module,total,base_total,total_change",
                              "heat,kiln,44"),
    "callers --module libclay.so": (
        "name,module,total,through",
        "name,module,total,base_total,total_change,through,base_through,through_change",
        "glaze,kiln,20,20"),
    "callees --module kiln": (
        "name,module,total,through",
        "name,module,total,base_total,total_change,through,base_through,through_change",
        "clay::mix,libclay.so,20,20"),
    "callers --category kernel": (
        "name,module,total,through",
        "name,module,total,base_total,total_change,through,base_through,through_change",
        "heat,kiln,4,4"),
    "heatmap": ("column,row,self", "column,row,self", "2,25,2"),
    "heatmap --heat-rows 10": ("column,row,self", "column,row,self", "2,5,2"),
    "timeline": ("tid,start,end,name,thread,kind", "tid,start,end,name,thread,kind",
                 "10,1.1,1.3,fire,kiln,running"),
    "annotate --symbol fire": ("address,line,text,self,kind,file,name,module",
                               "address,line,text,self,base_self,self_change,kind,file,name,module",
                               ",4,fire.c:4,12,source,fire.c,fire,kiln"),
    "info": ("name,value", "name,value", "format,perf-script"),
}

# Each choice of --input-format, and a file of it under fixtures/formats.
FORMATS = {
    "totk": "run.prof", "perf-data": "file.data", "pprof": "loom.pb",
    "nflxprofile": "stacks.nflxprofile", "trace-event": "slices.json",
    "cpuprofile": "nodes.cpuprofile", "speedscope": "both.json", "firefox": "shared.json",
    "perf-script": "chains.txt", "dtrace": "stacks.txt", "bpftrace": "maps.txt",
    "folded": "py-spy.txt",
}

# Command lines that end with each status.
STATUSES = {
    0: ["kiln.txt", "damaged.folded"],
    1: ["missing.txt", "profnavrc", "damaged.folded --strict", "kiln.txt --metric none",
        "kiln.txt --config kiln.txt", "kiln.txt -o no/folder", "after.folded --report heatmap"],
    2: ["kiln.txt --nonesuch", "kiln.txt -x", "kiln.txt --rep flat", "kiln.txt --inv",
        "kiln.txt --vers", "kiln.txt -report flat", "kiln.txt --report", "kiln.txt -o",
        "kiln.txt --report fla", "kiln.txt --view pie", "kiln.txt --top many", "kiln.txt --top -1",
        "kiln.txt --top=", "kiln.txt --raw=maybe", "kiln.txt --strict=maybe", "kiln.txt --focus (",
        "kiln.txt --range soon", "kiln.txt --map kiln", "kiln.txt --max-size big",
        "kiln.txt --input-format none", "kiln.txt --export folded --report flat",
        "kiln.txt --export folded --format json"],
}

# The conditions of a rule, and the weight of kiln.txt that meets them.
CONDITIONS = {"name ^heat$": 40, "leaf ^heat$": 40, "module clay": 20, "code kernel": 4,
              "code jit": 2, "code main": 59, "frame ^glaze$": 27, "thread wheel": 44,
              "thread wheel code main": 7}


class Released(Case):
    def setUp(self):
        super().setUp()
        shutil.copytree(RELEASED, self.folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
        self.folder.chmod(0o700)  # that of the sources may be read-only
        self.write("damaged.folded", "a;b 1\na;c 2\na;d 3\nno count\na;e 4\n")

    def out(self, line, **options):
        return self.run_profnav(*line.split(), **options).out

    def skip_if_the_build_lacks(self, *args):
        done = self.run_profnav(*args, status=None)
        if "build lacks" in done.err or "built without" in done.err + done.out:
            self.skipTest("profnav was built without a library that this needs")


class Options(Released):
    def test_filters_with_the_value_after_a_space_or_an_equals_sign(self):
        for line, want in FILTERS.items():
            words = line.split()
            joined = [f"{option}={value}" for option, value in zip(words[::2], words[1::2])]
            with self.subTest(line):
                self.assertEqual(self.selves(*words, "kiln.txt"), want)
                self.assertEqual(self.selves("kiln.txt", *joined), want)

    def test_by(self):
        for choice, (name, weight) in GROUPINGS.items():
            with self.subTest(choice):
                self.assertEqual(self.selves("kiln.txt", "--by", choice)[name], weight)

    def test_sort(self):
        for choice, want in SORTS.items():
            with self.subTest(choice):
                rows = self.report("flat", "kiln.txt", "--range", ":1", "--base-range", "1:",
                                   "--sort", choice)["rows"]
                self.assertEqual([row["name"] for row in rows][:len(want.split())], want.split())

    def test_switches_are_on_or_off(self):
        self.write("slices.json", (FIXTURES / "formats/trace-event/slices.json").read_bytes())
        self.write("own.rc", "set focus glaze\n")
        self.write("beside/.profnavrc", "category mine name .\n")
        self.write("beside/a.folded", "a 1\n")
        compared = "after.folded --base before.folded --export folded"
        for switch, rest, when_on, when_off in (
            ("invert", "kiln.txt --report tree --format csv", "\n0,heat,", "\n0,main,"),
            ("collapse-recursion", "kiln.txt --export folded", "main;fire 12", "fire;fire 12"),
            ("raw", "kiln.txt --export folded", "call_main;main;script 2", "\nmain;script 2"),
            ("normalize", "kiln.txt --range :1 --base-range 1: --export folded",
             "fire;fire 36 0", "fire;fire 12 0"),
            ("swap", compared, "heat 4.75 1.5", "heat 1.5 4.75"),
            ("vanished", compared + " --ignore glaze", "\nmain;crack 0.125 0\n$", "heat 1.5 4.75"),
            ("trace-args", "slices.json --export folded", "blue", "fire;glaze 40"),
            ("no-defaults", "kiln.txt --config own.rc --report summary --format csv",
             "counted,100", "counted,27"),
            ("no-config", "beside/a.folded --report category --format csv", r"^(?!.*mine)", "mine"),
        ):
            with self.subTest(switch):
                on, off = self.out(f"--{switch} {rest}"), self.out(rest)
                self.assertRegex("\n" + on, f"(?s){when_on}")
                self.assertRegex("\n" + off, f"(?s){when_off}")
                self.assertNotEqual(on, off)
                self.assertEqual(self.out(f"{rest} --{switch}=on"), on)
                self.assertEqual(self.out(f"{rest} --{switch}=off"), off)
        self.run_profnav("damaged.folded", "--strict=on", status=1)
        self.run_profnav("damaged.folded", "--strict=off")

    def test_the_base_of_a_comparison(self):
        for line, want in (
            ("after.folded --base before.folded", BEFORE),
            ("kiln.txt --base-range 2:", only("script")),
            ("kiln.txt --base-thread 10", only("heat", "fire", "page_fault")),
            ("kiln.txt --thread 10 --base-thread 10 --base-thread wheel", SELVES),
        ):
            with self.subTest(line):
                self.assertEqual(column(self.report("flat", *line.split()), "base_self"), want)

    def test_base_repeats_for_symbols(self):
        listing = (SYMBOLS / "nm/game.txt").read_text()
        renamed = self.write("old/game.txt", listing.replace(" main", " old_main"))
        report = self.report("flat", "--base", SYMBOLS / "nm/capture", "--base",
                             renamed, SYMBOLS / "nm/capture", SYMBOLS / "nm/game.txt")
        self.assertEqual(column(report, "base_total")["old_main"], 15)
        self.assertEqual(column(report, "total")["main"], 15)

    def test_every_way_to_name_the_output(self):
        want = self.out("kiln.txt --export folded")
        for form, name in (("-o a", "a"), ("-ob", "b"), ("--output c", "c"), ("--output=d", "d"),
                           ("-o -e", "-e"), ("--output --raw", "--raw"), ("-o --", "--"),
                           ("--output=f=g", "f=g")):
            with self.subTest(form):
                self.assertEqual(self.out(f"{form} kiln.txt --export folded"), "")
                self.assertEqual((self.folder / name).read_text(), want)

    def test_a_value_may_start_with_a_dash(self):
        self.write("a.folded", "main;-x 1\nmain;y 2\n")
        self.assertEqual(self.selves("--focus", "-x", "a.folded"), {"-x": 1})

    def test_two_dashes_end_the_options_and_one_is_standard_input(self):
        data = self.write("--raw", (RELEASED / "kiln.txt").read_bytes()).read_bytes()
        self.assertEqual(self.folded("--", "--raw"), STACKS)
        self.assertEqual(self.folded("-", stdin=data), STACKS)
        self.assertEqual(self.folded(stdin=data), STACKS)

    def test_options_follow_files_whatever_the_environment_says(self):
        self.env["POSIXLY_CORRECT"] = "1"
        self.assertEqual(self.selves("kiln.txt", "--match", "^gl"), only("glaze"))

    def test_the_last_of_two_values_wins(self):
        self.assertEqual(self.selves("kiln.txt", "--top", 3, "--top", 1, "--by", "module",
                                     "--by", "function"), only("heat"))

    def test_help_and_version(self):
        for option in "-h", "--help":
            self.assertRegex(self.out(option), r"^Usage: profnav ")
        for option in "-V", "--version":
            self.assertRegex(self.out(option), r"^profnav \d")

    def test_chains(self):
        for count, want in (2, 2), (0, 8):
            rows = self.report("summary", "kiln.txt", "--chains", count)["rows"]
            self.assertEqual(sum(row["section"] == "inclusive" for row in rows), want)

    def test_input_format(self):
        for name, file in FORMATS.items():
            with self.subTest(name):
                path = FIXTURES / "formats" / name / file
                self.assertEqual(self.report("flat", path, "--input-format", name)["format"], name)
        self.run_profnav("after.folded", "--input-format", "totk", status=1)

    def test_max_size(self):
        self.skip_if_the_build_lacks("threads.pb.gz")
        self.run_profnav("threads.pb.gz", "--max-size", "100", status=1)
        for size in "100000", "64K", "64k", "1M", "1MB", "1MiB", "8G", "1T":
            self.assertEqual(self.selves("threads.pb.gz", "--max-size", size), SELVES)

    def test_where_symbols_come_from(self):
        capture, game = SYMBOLS / "elf/capture", SYMBOLS / "elf/game"
        self.skip_if_the_build_lacks(capture, game)
        self.write("a.prof", capture.read_text().replace(" game", " /bin/game"))
        self.write("root/bin/game", game.read_bytes())
        self.write("other", game.read_bytes())
        self.assertNotIn("inner", self.selves("a.prof"))
        for line, name in (("--map game=other", "inner"), ("--map=game=other", "inner"),
                           ("--symbol-path root/bin --symbol-path root", "inner"),
                           ("--sysroot root", "inner"), ("other --no-inline", "helper"),
                           ("other --no-inline=off", "inner")):
            with self.subTest(line):
                self.assertEqual(self.selves("a.prof", *line.split()).get(name), 2)

    def test_listing_and_source(self):
        args = SYMBOLS / "elf/capture", SYMBOLS / "elf/game", "--symbol", "helper"
        self.skip_if_the_build_lacks(*args, "--report", "annotate")
        self.write("moved/game.c", "the moved source\n" * 30)
        for choice in "both", "source", "code":
            kinds = {"source", "code"} if choice == "both" else {choice}
            rows = self.report("annotate", *args, "--listing", choice, "--source", "moved",
                               "--source", ".")["rows"]
            self.assertEqual({row["kind"] for row in rows} - {"heading", "gap"}, kinds)
            self.assertEqual("the moved source" in column({"rows": rows}, "line", "text"),
                             "source" in kinds)

    def test_gc_marker(self):
        log, recording = perfdata.V8Log(), perfdata.Recording(perfdata.Event())
        recording.mmap("//anon", 0x10_0000, 0x1000, 0x7777)
        log.create("first", 0x10_0000, 32)
        recording.sample(0x10_0004, period=1)
        log.collect()
        recording.mmap("/run/mark", 0x9000, 0x1000)
        log.delete(0x10_0000)
        log.create("second", 0x10_0000, 32)
        recording.sample(0x10_0004, period=2)
        files = self.write("perf.data", recording.file()), self.write("log", log.data)
        self.assertEqual(self.selves(*files, "--gc-marker", "mark"), {"first": 1, "second": 2})
        self.assertNotEqual(self.selves(*files), {"first": 1, "second": 2})

    def test_exit_statuses(self):
        for status, lines in STATUSES.items():
            for line in lines:
                with self.subTest(line):
                    done = self.run_profnav(*line.split(), status=status)
                    self.assertEqual(bool(done.out), status == 0)
                    self.assertRegex(done.err, r"^profnav: " if status else r"^$|^profnav: ")


class Reports(Released):
    def table(self, line, form="csv"):
        lines = self.out(f"kiln.txt --report {line} --format {form}").splitlines()
        return list(csv.reader(lines, delimiter="," if form == "csv" else "\t"))

    def test_columns_keep_their_places(self):
        for line, (header, compared, row) in REPORTS.items():
            with self.subTest(line):
                fields, table = header.split(","), self.table(line)
                self.assertEqual(table[0][:len(fields)], fields)
                self.assertIn(row.split(","), [cells[:len(fields)] for cells in table])
                self.assertEqual(self.table(line, "tsv"), table)
                fields = compared.split(",")
                self.assertEqual(self.table(f"{line} --base kiln.txt")[0][:len(fields)], fields)

    def test_json_keeps_its_fields(self):
        for line, (header, compared, row) in REPORTS.items():
            with self.subTest(line):
                view, *options = line.split()
                report = self.report(view, "kiln.txt", *options)
                top = {"view": view, "format": "perf-script", "metric": "cycles", "unit": "count",
                       "total": 100, "chain_total": 100, "warnings": []}
                self.assertEqual({field: report[field] for field in top}, top)
                want = [Decimal(cell) if cell[:1].isdigit() else cell or None
                        for cell in row.split(",")]
                self.assertIn(want, [[r[field] for field in header.split(",")]
                                     for r in report["rows"]])
                report = self.report(view, "kiln.txt", *options, "--base", "kiln.txt")
                self.assertEqual(report["base_total"], 100)
                self.assertLessEqual(set(compared.split(",")), set(report["rows"][0]))

    def test_text_is_the_default_and_the_summary_needs_no_option(self):
        text = self.out("kiln.txt --report flat --format text")
        self.assertRegex(text, r"40\.0%.* heat")
        self.assertEqual(self.out("kiln.txt --report flat"), text)
        self.assertEqual(self.out("kiln.txt"), self.out("kiln.txt --report summary"))


class Exports(Released):
    def test_each_kind_is_written(self):
        self.assertEqual(self.folded("kiln.txt"), STACKS)
        self.assertRegex(self.out("kiln.txt --export svg"), r"(?s)<svg.*clay::mix.*</svg>")
        self.assertRegex(self.out("kiln.txt --export dot"), r"(?s)digraph.*clay::mix.*->")
        self.skip_if_the_build_lacks("threads.pb.gz")
        written = self.run_profnav("kiln.txt", "--export", "pprof").stdout
        self.assertEqual(self.folded(self.write("new.pb", gzip.decompress(written))), STACKS)

    def test_released_folded_files(self):
        self.assertEqual(self.folded("threads.folded"), STACKS)
        self.assertEqual(self.selves("decimals.folded"), AFTER)
        report = self.report("flat", "comparison.folded")
        self.assertEqual((column(report, "base_self"), column(report, "self")), (BEFORE, AFTER))

    def test_released_pprof_files(self):
        self.skip_if_the_build_lacks("threads.pb.gz")
        self.assertEqual(self.folded("threads.pb.gz", "--strict"), STACKS)
        self.assertEqual(self.selves("threads.pb.gz", "--metric", "page-faults"), {"glaze": 3})
        self.assertEqual(self.selves("threads.pb.gz", "--by", "module")["libclay.so"], 20)
        rows = self.report("threads", "threads.pb.gz")["rows"]
        self.assertEqual([(row["pid"], row["tid"], row["name"], row["self"]) for row in rows],
                         [(10, 10, "kiln", 56), (10, 11, "wheel", 44)])
        self.assertEqual(self.selves("decimals.pb.gz", "--strict"), AFTER)

    def test_a_released_pprof_comparison(self):
        """The release itself read this as one profile, of signed differences."""
        self.skip_if_the_build_lacks("comparison.pb.gz")
        report = self.report("flat", "comparison.pb.gz", "--strict")
        self.assertIn("base_total", report)
        self.assertEqual((column(report, "base_self"), column(report, "self")), (BEFORE, AFTER))


class Configuration(Released):
    def categories(self, text, capture="kiln.txt"):
        return column(self.report("category", capture, "--config", self.write("rc", text)), "self")

    def test_the_released_file(self):
        args = "kiln.txt", "--config", "profnavrc"
        self.assertEqual(self.folded(*args), {
            "heat": 40, "heat;page_fault": 4, "glaze;clay::mix": 20, "pthread_cond_wait": 15,
            "script": 2, "fire": 12})
        self.assertEqual(column(self.report("category", *args), "self"),
                         {"hot work": 40, "in libclay.so": 20, "outside: libc.so.6": 15})
        self.assertEqual(self.selves(*args, "--top", 0, "--blocked", "include"), SELVES)
        self.assertEqual(self.selves(*args, "--no-defaults"), SELVES)

    def test_each_condition_in_each_rule_for_samples(self):
        for condition, weight in CONDITIONS.items():
            with self.subTest(condition):
                self.assertEqual(self.categories(f"category mine {condition}\n")["mine"], weight)
                for text, running in ((f"blocked {condition}\n", 100 - weight),
                                      (f"running {condition}\nblocked name .\n", weight)):
                    selves = self.selves("kiln.txt", "--blocked", "exclude", "--config",
                                         self.write("rc", text))
                    self.assertEqual(sum(selves.values()), running)

    def test_rules_for_frames(self):
        for text, stack in (("startup name ^main$", "glaze;clay::mix"),
                            ("startup module ^kiln$", "clay::mix"),
                            ("skip leaf ^glaze$", "main;clay::mix"),
                            ("skip code main", "clay::mix")):
            with self.subTest(text):
                self.assertIn(stack, self.folded("kiln.txt", "--config", self.write("rc", text)))

    def test_names_of_categories(self):
        self.assertEqual(self.categories("category 'in {module}'\n")["in libclay.so"], 20)
        self.assertIn("own paint", self.categories('category "own {own}"\n',
                                                   FIXTURES / "formats/trace-event/slices.json"))

    def test_for_each_format(self):
        for name, file in FORMATS.items():
            others = " ".join(FORMATS.keys() - {name})
            with self.subTest(name):
                text = f"for {others}\ncategory other\nfor {name}\ncategory mine\n"
                found = self.categories(text, FIXTURES / "formats" / name / file)
                self.assertEqual(found.keys() & {"mine", "other"}, {"mine"})

    def test_set_acts_as_the_option_does(self):
        for line, want in FILTERS.items():
            with self.subTest(line):
                rc = self.write("rc", line.replace("--", "\nset "))
                self.assertEqual(self.selves("kiln.txt", "--config", rc), want)

    def test_off_undoes_a_default(self):
        self.write("rc", "set strict\nset collapse-recursion\n")
        self.run_profnav("damaged.folded", "--config", "rc", status=1)
        self.run_profnav("damaged.folded", "--config", "rc", "--strict=off")
        self.assertNotEqual(self.folded("kiln.txt", "--config", "rc"), STACKS)
        self.assertEqual(self.folded("kiln.txt", "--config", "rc", "--collapse-recursion=off"),
                         STACKS)

    def test_where_it_is_found(self):
        self.env["XDG_CONFIG_HOME"] = "relative, and so ignored"
        for path in ".profnavrc", ".config/profnav/profnavrc", "xdg/profnav/profnavrc":
            self.write(path, f"category {path}\n")
            if path.startswith("xdg"):
                self.env["XDG_CONFIG_HOME"] = str(self.folder / "xdg")
            self.assertEqual(column(self.report("category", "kiln.txt"), "self"), {path: 100})
        self.assertIn("kernel", column(self.report("category", "kiln.txt", "--no-config"), "self"))
