"""--names: the names that users give to functions, from the files that their tools save."""

import gzip

from binaries import Compiled
from harness import DEMO, Case, column

GAME = "main;f_71000a0 1\nmain;f_71000b0 2\nmain;_Z4idlei 4\n"


class Files(Case):
    def named(self, text, *args):
        return self.selves(self.write("game", GAME), "--names", self.write("n.csv", text), *args)

    def test_as_people_save_them(self):
        plain = 'f_71000a0,"step(int, ""é"")"\nf_71000b0,draw\n'
        for text in (plain, "\ufeffOld,New\r\n" + plain.replace("\n", "\r\n"), plain[:-1],
                     'Ours\nv2,,\nSize,Name,Address\n'
                     '4,"step(int, ""é"")",71000a0\n8,draw,0x71000b0',
                     plain.replace("\n", "\r"), gzip.compress(plain.encode()),
                     'f_71000a0\tstep(int, "é")\n\nf_71000b0\tdraw\t\n'.encode("utf-16"),
                     'sep=;\nf_71000a0;"step(int, ""é"")"\nf_71000b0;draw;"a\nnote"\n',
                     '# ours\n f_71000a0 , step(int, "é")\nf_71000b0,x\nf_71000b0,draw\n,\n',
                     '"Name","Location","Function Size"\n"step(int\\, \\"é\\")","071000a0","4"\n'
                     '"draw","071000b0","8"\n"FUN_071000b0","071000b0","8"\n',
                     'step(int, "é")\t.text\t071000A0\t00000004\n'
                     'draw\t.text\t071000B0\t00000008\n',
                     'Address,Name,New name\n1,f_71000a0,step(int, "é")\n2,f_71000b0,draw\n',
                     'Function name\tSegment\tStart\tLength\n'
                     'step(int, "é")\t.text\t00000000071000A0\t4\ndraw\t.text\t071000B0\t8\n'):
            with self.subTest(text=text):
                self.assertEqual(self.named(text), {'step(int, "é")': 1, "draw": 2, "idle(int)": 4})

    def test_any_spelling_of_the_first_name_will_do(self):
        for first in "_Z4idlei", "idle(int)":
            self.assertEqual(self.named(f"{first},rest\n")["rest"], 4)
        self.assertIn("_Z4idlei", self.named("_Z4idlei,rest\n", "--raw"))

    def test_an_empty_name_takes_one_back(self):
        self.assertIn("f_71000a0", self.named("f_71000a0,step\nf_71000a0,\n"))

    def test_two_functions_of_one_name_stay_two(self):
        self.named("f_71000a0,step\nf_71000b0,step\n")
        self.assertEqual(column(self.report("flat", "game", "--names=n.csv", "--match=step"),
                                "self", key="unique_name"),
                         {"step (f_71000a0)": 1, "step (f_71000b0)": 2})

    def test_either_name_selects_and_a_swap_picks_one(self):
        for pattern in "step", "000a0", "^f_71000a0$", "^before$":
            self.assertEqual(self.named("f_71000a0,before\nf_71000a0,step\n", "--focus", pattern),
                             {"step": 1})
        self.assertEqual(self.named("f_71000a0,f_71000b0\nf_71000b0,f_71000a0\n",
                                    "--focus=^f_71000a0$"), {"f_71000a0": 2})
        self.assertEqual(self.named("f_71000a0,step\n", "--by=line", "--match=000a0"), {"step": 1})

    def test_categories_follow_the_first_name(self):
        self.write("n.csv", "f_710005aa60,rt_terrain\nrt_anim_blend,f_blend\n")
        self.assertEqual(column(self.report("category", *DEMO, "--names=n.csv"), "self"),
                         column(self.report("category", *DEMO), "self"))

    def test_mistakes_name_the_file_and_line(self):
        self.write("game", GAME)
        self.refused("game", "--names=n.csv", saying=["n.csv", "No such file"])
        for text, saying in (('a,"b\nc"\nlonely\n', ["n.csv:3", "OLD,NEW", "lonely"]),
                             ('a,b\nc,"d\n', ["n.csv:2", "never closed"]),
                             (b"PK\3\4\0\0", ["n.csv", "not CSV"])):
            self.write("n.csv", text)
            self.refused("game", "--names=n.csv", saying=saying)

    def test_a_file_that_names_nothing_says_so(self):
        self.write("n.csv", "Name,Location\nwrong,256\n")
        self.assertIn("n.csv: it names no function",
                      self.run_profnav(self.write("game", "sha_256 1\n"), "--names=n.csv").err)

    def test_it_is_counted_and_never_written_over(self):
        self.named("f_71000a0,step\nf_1,unsampled\n")
        self.assertIn("n.csv: 2 given, 1 used",
                      self.run_profnav("--report=info", "game", "--names=n.csv").out)
        self.refused("game", "--names=n.csv", "-o", "n.csv", saying="not written over")


class Disassembled(Compiled):
    def test_addresses_count_from_where_the_disassembler_loaded_the_file(self):
        at = self.compile("prog")
        self.tool("strip", "prog")
        profile = self.profile({at["at_work"]: 1, at["at_hidden"]: 2})
        for base in 0, 0x100000:
            self.write("n.csv", "Name,Location,Namespace\n" + "".join(
                f"{name},{base + at[name]:08x},{scope}\n"
                for name, scope in (("work", "Global"), ("hidden", "app"))))
            self.assertEqual(self.selves(profile, "prog", "--names=n.csv"),
                             {"work": 1, "app::hidden": 2})
        self.write("n.csv", f"0x{at['work']:x},same\n0x{at['hidden']:x},same\n")
        self.run_profnav(profile, "prog", "--names=n.csv", "--export=pprof", "-o", "again")
        self.assertEqual([row["self"] for row in self.report("flat", "again")["rows"]], [2, 1])
