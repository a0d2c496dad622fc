"""Configuration files: where they are found, what each may say, and how mistakes are told."""

import codecs
import gzip
import os

from harness import DEMO, ROOT, Case, column

OWN = ".config/profnav/profnavrc"
STACKS = "main;parse;lex 3\nmain;emit 2\nmain;wait 5\n"


class Configured(Case):
    def setUp(self):
        super().setUp()
        self.write("run/a.folded", STACKS)

    def categories(self, *args):
        return column(self.report("category", "run/a.folded", *args), "self")

    def files_read(self, *args, **options):
        rows = self.report("info", *args, **options)["rows"]
        return [row["value"] for row in rows if row["name"] == "configuration"]


class Finding(Configured):
    def test_own_rules_come_first_then_those_beside_then_the_defaults(self):
        own = self.write(OWN, "category mine name lex\n")
        self.write("run/.profnavrc", "category theirs name lex|emit\n")
        self.assertEqual(self.categories(), {"mine": 3, "theirs": 2, "program": 5})
        self.assertEqual(self.files_read("run/a.folded"), [str(own), "run/.profnavrc"])

    def test_options_choose_the_files(self):
        self.write(OWN, "not even read\n")
        self.write("run/.profnavrc", "")
        self.write("other", "")
        for args, files in [
            (["--no-config"], []),
            (["--config", "other"], ["other", "run/.profnavrc"]),
            (["--config", "other", "--no-config"], ["other"]),
            (["--config", "./run/.profnavrc"], ["./run/.profnavrc"]),
        ]:
            self.assertEqual(self.files_read("run/a.folded", *args), files)
        self.refused("run/a.folded", "--config", "gone", saying="gone: No such file")
        self.refused("run/a.folded", "--config", "run", saying=["run", "directory"])
        self.refused("run/a.folded", "--config", "-", saying="name of a file", status=2)

    def test_only_an_absolute_xdg_config_home_counts(self):
        own, other = self.write(OWN, ""), self.write("xdg/profnav/profnavrc", "")
        for folder, found in [(self.folder / "xdg", other), ("xdg", own), ("", own)]:
            self.env["XDG_CONFIG_HOME"] = str(folder)
            self.assertEqual(self.files_read("run/a.folded"), [str(found)])
        del self.env["HOME"]
        self.assertEqual(self.files_read("run/a.folded"), [])

    def test_beside_means_beside_a_capture(self):
        for folder in ["run", "old", "maps", "."]:
            self.write(f"{folder}/.profnavrc", "")
        self.write("run/b.folded", STACKS)
        self.write("old/a.folded", STACKS)
        self.write("maps/a.map", (ROOT / "tests/fixtures/maps/nm-n.txt").read_bytes())
        self.assertEqual(self.files_read("run/a.folded", "run/b.folded", "maps/a.map"),
                         ["run/.profnavrc"])
        self.assertEqual(self.files_read("run", "--base", "old/"),
                         ["run/.profnavrc", "old/.profnavrc"])
        self.assertEqual(self.files_read("-", stdin=STACKS.encode()), [])


class Rules(Configured):
    def test_blocked_and_running(self):
        self.write(OWN, "running frame ^parse$\n")
        self.write("run/.profnavrc", "blocked name wait|lex\n")
        self.assertEqual(self.selves("run/a.folded", "--blocked", "exclude"), {"lex": 3, "emit": 2})

    def test_a_rule_on_chains_counts_where_leaves_are_listed_apart(self):
        self.write(OWN, "category workers frame ^rt_worker_main$\n")
        self.assertEqual(column(self.report("category", *DEMO), "self")["workers"], 27713)

    def test_tidying(self):
        self.write(OWN, "startup name ^main$\nskip name ^parse$\n")
        self.assertEqual(self.folded("run/a.folded"), {"lex": 3, "emit": 2, "wait": 5})

    def test_for_ends_with_its_file(self):
        self.write(OWN, "for folded totk\ncategory a name lex\nfor totk\ncategory b name emit\n")
        self.write("run/.profnavrc", "category c name emit\nfor totk\n")
        self.assertEqual(self.categories(), {"a": 3, "c": 2, "program": 5})

    def test_as_saved(self):
        text = '# règles\ncategory "lexé here" name ^lex$  # why\nset hide emit\n'
        crlf = text.replace("\n", "\r\n")
        for name, content in {
            "crlf": crlf,
            "cr": text.replace("\n", "\r"),
            "bom": codecs.BOM_UTF8 + text.encode(),
            "utf-16le": codecs.BOM_UTF16_LE + crlf.encode("utf-16-le"),
            "utf-16be": codecs.BOM_UTF16_BE + crlf.encode("utf-16-be"),
            "blanks": "\n" + text.replace("\n", " \t\n\n  ").replace(" name ", "\tname\t"),
            "no last newline": text[:-1],
        }.items():
            with self.subTest(name):
                self.write(OWN, content)
                self.assertEqual(self.categories(), {"lexé here": 3, "program": 7})
                self.assertNotIn("emit", self.selves("run/a.folded"))


class FromAnyone(Configured):
    def test_it_may_only_classify(self):
        for line in ["set hide .", "bind q none", "color key red", "skip name .", "startup name ."]:
            self.write("run/.profnavrc", f"blocked name wait\n{line}\n")
            self.refused("run/a.folded", saying=["run/.profnavrc:2: ", "only for", "--no-config"])

    def test_only_a_regular_file_is_opened(self):
        os.mkfifo(self.folder / "run/.profnavrc")
        self.assertIn("run/.profnavrc: not read", self.run_profnav("run/a.folded").err)

    def test_its_size_is_limited_after_decompression(self):
        text = b"blocked name x\n" * 5000
        for content in [text, gzip.compress(text)]:
            self.write("run/.profnavrc", content)
            self.refused("run/a.folded", saying=["run/.profnavrc", "limit of 64 KiB"])

    def test_a_runaway_pattern_names_its_line(self):
        self.write("run/a.folded", f"main;{'a' * 60}! 1\n")
        for rule in ["blocked name", "blocked frame", "category slow name", "category slow frame"]:
            self.write("run/.profnavrc", f"# slow\n{rule} ^(a+)+$\n")
            self.refused("run/a.folded", saying=["run/.profnavrc:2: ", "runs away"])

    def test_control_codes_are_not_echoed(self):
        self.write("run/.profnavrc", "\x1b[2Jwipe\n")
        self.assertNotIn("\x1b", self.run_profnav("run/a.folded", status=1).err)


class Defaults(Configured):
    def test_the_command_line_replaces_a_list(self):
        self.write(OWN, "set ignore lex\nset ignore emit\n")
        self.assertEqual(self.selves("run/a.folded"), {"wait": 5})
        self.assertEqual(self.selves("run/a.folded", "--ignore", "wait"), {"lex": 3, "emit": 2})

    def test_switches_are_turned_off_again(self):
        self.write(OWN, "set invert\nset strict\n")
        self.assertEqual(self.report("tree", "run/a.folded")["rows"][0]["name"], "wait")
        self.assertEqual(self.report("tree", "run/a.folded", "--invert=off")["rows"][0]["name"],
                         "main")
        self.write("run/a.folded", STACKS + "main;cut\n" + STACKS)
        self.refused("run/a.folded", saying="--strict")
        self.assertEqual(self.selves("run/a.folded", "--strict=off")["wait"], 10)
        self.refused("run/a.folded", "--strict", "--strict=off", saying="twice", status=2)
        self.refused("run/a.folded", "--strict=no", saying="on or off", status=2)

    def test_no_defaults_keeps_the_rules(self):
        self.write(OWN, "set ignore lex\ncategory mine name lex\n")
        self.assertEqual(self.categories("--no-defaults"), {"mine": 3, "program": 7})

    def test_report_options_leave_exports_alone(self):
        self.write(OWN, "set format csv\nset top 1\n")
        self.assertEqual(self.run_profnav("run/a.folded", "--report", "flat").out,
                         "name,module,self,total,file,unique_name\nwait,,5,5,,\n")
        self.assertEqual(len(self.folded("run/a.folded")), 3)

    def test_a_path_may_start_at_home(self):
        self.write("symbols/demo.map", (ROOT / "data/demo.map").read_bytes())
        self.write("chains.prof", (ROOT / "data/chains.prof").read_bytes())
        self.write(OWN, "set symbol-path ~/symbols\n")
        self.assertIn("rt_anim_blend", self.selves("chains.prof"))


class Mistakes(Configured):
    def test_each_names_its_file_and_line(self):
        for line, cause in [
            ("colour key red", "'colour' is no directive"),
            ("color key", "needs a role and its colour"),
            ("color heat8 red", "no role"),
            ("color key 256", "no colour"),
            ("bind q", "needs a key and an action"),
            ("bind Meta-q quit", "no key"),
            ("bind q leave", "no action"),
            ("set", "needs an option"),
            ("set focus a b", "at most one value"),
            ("set --view tree", "without dashes"),
            ("set view", "needs VIEW"),
            ("set symbol-path nowhere", "nowhere: symbol-path needs a folder"),
            ("set sysroot nowhere", "nowhere: sysroot needs a folder"),
            ("set view pie", "takes one of"),
            ("set by colour", "takes one of"),
            ("set focus (", "bad pattern"),
            ("set output out.txt", "only be given on the command line"),
            ("for", "names of formats"),
            ("for perf", "'perf' is no format"),
            ("category", "needs a name"),
            ("category 'open name x", "quote is not closed"),
            ("category a name @category:b", "cannot depend on a category"),
            ("blocked", "needs a condition"),
            ("blocked name", "needs a value"),
            ("blocked name a name b", "given twice"),
            ("blocked name (", "bad pattern"),
            ("blocked code user", "kernel, jit or main"),
            ("skip thread a", "no condition of a skip rule"),
            ("for" + " totk" * 40, "limit"),
        ]:
            with self.subTest(line):
                self.write("rc", f"# fine\n\n{line}\n")
                self.refused("run/a.folded", "--config", "rc", "--by", "function",
                             saying=["rc:3: ", cause])

    def test_help_works_in_spite_of_them(self):
        self.write(OWN, "nonsense\n")
        self.assertIn("--no-config", self.run_profnav("--help").out)
