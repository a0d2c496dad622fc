"""The Annotate view."""

import re

from binaries import Compiled, capture, pe_file
from harness import DEMO
from pdbs import codeview, function, pdb_file
from terminal import ScreenCase, command_line


class WithoutCode(ScreenCase):
    def test_it_lists_the_selected_function_and_keeps_it_selected(self):
        self.start(*DEMO)
        self.press("/", "rt_anim_blend", "Enter", "Escape", "a")
        self.expect("[a Annotate]", "self 554", "no code: give the binary")
        self.expect_selected("rt_anim_blend+0x")
        self.press("1")
        self.expect("[1 Flat]")
        self.expect_selected("rt_anim_blend")


class WithCode(ScreenCase, Compiled):
    def setUp(self):
        super().setUp()
        at = self.compile("prog")
        files = self.profile({
            (at["at_work"], at["after_work"]): 2,
            (at["after_hidden"] - 5, at["after_work"]): 5,
            (at["at_hidden"], at["after_hidden"], at["after_work"]): 1,
        }), "prog"
        if "without Capstone" in self.run_profnav("--report", "annotate", *files).out:
            self.skipTest("profnav was built without Capstone")
        self.start(*files)
        self.press("a")
        self.expect("source and code, 2 hot lines", "hidden();", "62.5%", "75.0%")

    def test_hot_lines_in_order_of_heat(self):
        self.expect_selected("call")
        self.press("]")
        self.expect("hot line 2 of 2")
        self.expect_selected("nop")
        self.press("[")
        self.expect_selected("call")

    def test_enter_follows_a_call_and_backspace_returns(self):
        self.press("Enter")
        self.expect("hidden   self 1", "at_hidden")
        self.press("Enter")
        self.expect("no call was seen")
        self.press("BSpace")
        self.expect("work   self 7")
        self.expect_selected("call")

    def test_the_listing_cycles(self):
        self.press("i")
        self.expect("source, 2 hot lines", without=["<hidden>"])
        self.expect_selected("hidden();")
        self.press("Enter")
        self.expect("hidden   self 1")
        self.press("BSpace", "i")
        self.expect("code, 2 hot lines", "<hidden>", without=["hidden();"])

    def test_a_search_moves_to_its_match(self):
        self.press("/", "puts.\"", "Enter")
        self.expect_selected('puts("done");')

    def test_enter_goes_to_a_listed_callee(self):
        self.press("i")
        self.expect_row("12.5%", "↳ calls hidden")
        self.press("j", "Enter")
        self.expect("hidden   self 1")
        self.press("BSpace")
        self.expect_selected("calls hidden")

    def test_the_syntax_changes_under_the_cursor(self):
        self.press("j", ":", "syntax att", "Enter")
        self.expect("(%rip)")
        self.expect_selected('__asm__ volatile("after_hidden')


class Windows(ScreenCase):
    def test_enter_follows_a_call_that_no_chain_shows(self):
        code = b"\xe8\x0b\0\0\0".ljust(0x20, b"\x90")
        self.write("p.prof", capture("a.dll", {0x1000: 2, 0x1010: 1}))
        self.write("a.dll", pe_file(code, [("f", 0x1000), ("g", 0x1010)], codeview=codeview()))
        records = function("f", 0x1000, 8) + function("g", 0x1010, 8)
        self.write("x/a.pdb", pdb_file([(records, b"")]))
        self.write("a.map", "0000000180000000 A __ImageBase\n0000000180001000 T f\n"
                            "0000000180001010 T g\n0000000180001020 T end\n")
        if "without Capstone" in self.run_profnav("--report=annotate", "p.prof", "a.dll").out:
            self.skipTest("profnav was built without Capstone")
        for names in "x/a.pdb", "a.map":
            self.start("p.prof", "a.dll", names)
            self.press("a")
            self.expect("0x180001010 <g>")
            self.press("Enter")
            self.expect("g   self 1")


class Lines(ScreenCase):
    def setUp(self):
        super().setUp()
        self.write("a.py", "def f():\n    g('x')  # dear\n    return 12\n")
        self.write("now", "f (a.py:2);g (a.py:9) 600\nf (a.py:3) 400\n")
        self.write("base", "f (a.py:2);g (a.py:9) 100\nf (a.py:3) 395\n")

    def test_heat_is_total_or_self(self):
        self.start("now", "--view=annotate", "--symbol=f")
        self.expect_selected("g('x')")
        self.press("s")
        self.expect("Self▾", "1 hot line")
        self.expect_selected("return 12")

    def test_a_comparison_has_both_and_judges_totals(self):
        self.start("now", "--base=base", "--normalize=off", "--view=annotate", "--symbol=f")
        self.expect_row("600", "+500", "g('x')")
        self.expect_row("400", "+5", "400", "+5", "return 12")
        self.expect("total 100 → 600 (+500)", "share +39.8pt, beyond sampling noise")

    def test_lines_that_are_paired_by_a_guess_are_not_judged(self):
        self.write("base", "f (b.py:2) 100\nf (b.py:7) 395\n")
        self.start("now", "--base=base", "--normalize=off", "--view=annotate", "--symbol=f")
        self.expect("lines are paired by number", "lines may not be the same",
                    without=["sampling noise"])

    def test_colours_come_from_the_theme(self):
        looks = {"keyword": "def", "literal": "'x'", "comment": "# dear", "hot": "60.0%"}
        self.write("rc", "".join(f"color {role} {100 + i}\n" for i, role in enumerate(looks)))
        self.start("now", "--config=rc", "--view=annotate", "--symbol=f")
        self.press("G")
        self.expect_selected("return")
        for i, text in enumerate(looks.values()):
            self.assertRegex(self.screen(colours=True), f"38;5;{100 + i}m{re.escape(text)}")


class Jumps(ScreenCase, Compiled):
    def begin(self, **options):
        at = self.compile("prog", source="""int main(void) { __asm__ volatile(
            "top: cld; je over; std; over: cmc; back: jne top; js far;"
            ".rept 60; nop; .endr; far: clc"); }""")
        files = self.profile({at["back"]: 1}), "prog", "--listing=code"
        if "without Capstone" in self.run_profnav("--report", "annotate", *files).out:
            self.skipTest("profnav was built without Capstone")
        self.start(*files, "--view=annotate", **options)

    def margin(self):
        return re.findall(r"(?m) [0-9a-f]{4} (.{4}) (?:cld|je|std|cmc|jne|js)\b", self.screen())

    def test_arrows_nest_and_a_long_one_shows_when_selected(self):
        self.begin()
        self.assertEqual(self.margin(), [" ┌─▸", " │┌─", " ││ ", " │└▸", " └──", "   ↓"])
        self.press("j")
        self.expect("┌─── js", "│    nop")

    def test_in_ascii(self):
        self.begin(environment="LC_ALL=C")
        self.assertEqual(self.margin(), [" ,->", " |,-", " || ", " |`>", " `--", "   v"])

    def test_enter_follows_and_backspace_returns(self):
        self.begin()
        self.press("Enter")
        self.expect_selected("cld")
        self.expect("1 jump here")
        self.press("j", "Enter")
        self.expect_selected("cmc")
        self.press("BSpace")
        self.expect_selected("je")
        self.press("BSpace")
        self.expect_selected("jne")
        self.expect(without=["this is where"])


class Crowded(ScreenCase, Compiled):
    def setUp(self):
        super().setUp()
        scope = "a_scope_with_a_name_that_is_far_too_long_for_a_narrow_screen"
        at = self.compile("prog", "-xc++", source=f"""namespace {scope} {{
            inline __attribute__((always_inline)) void step() {{ __asm__ volatile(
            ".rept 40; nop; .endr; hot: movl $0x12, 0x100(%rax,%rbx,4); nop; jmp main.cold + 1");
            }} }} __asm__(".text; .type main.cold, @function; main.cold: std; cld;"
            ".size main.cold, 2"); int main() {{ using namespace {scope};
            step(); }}""")
        self.files = self.profile({at["hot"]: 1}), "prog", "--symbol=main"
        if "without Capstone" in self.run_profnav("--report", "annotate", *self.files).out:
            self.skipTest("profnav was built without Capstone")

    def test_the_top_rows_line_stays_in_sight_and_comments_are_whole_words(self):
        self.start(*self.files, "--view=annotate")
        self.expect("Line 6  step(); }", "; step", without=["; …", ";\n"])

    def test_a_comparison_keeps_its_operands(self):
        self.start(*self.files, "--base=p.prof", "--base=prog", "--view=annotate")
        self.expect("mov dword [rax+rbx*4+0x100], 0x12")

    def test_enter_follows_a_jump_to_a_part_without_samples(self):
        self.start(*self.files, "--view=annotate")
        self.expect_selected("mov")
        self.press("j", "j")
        self.expect_selected("jmp")
        self.assertEqual(self.screen().count("main.cold+0x1"), 2)
        self.press("Enter")
        self.expect_selected("cld")


class Editor(ScreenCase):
    def setUp(self):
        super().setUp()
        name = "+x `touch ran` -y.py"
        self.path = self.write(name, "1\n2\n3\n").resolve()
        self.write("p", f"f ({name}:3) 5\nf ({name}:1) 2\ng (gone.py:1) 2\nh 1\n")
        self.write("my editor", '#!/bin/sh\nprintf "%s\\n" "$@" >words\n'
                   'echo editing; read -r status; exit "$status"\n').chmod(0o700)
        self.env["EDITOR"] = "'./my editor' -w $HOME;x"

    def edit(self, status=0):
        """Returns the words that the editor was given."""
        self.press("O")
        self.expect("editing", without=["Flat"])
        self.press(str(status), "Enter")
        self.expect("1 Flat")
        return (self.folder / "words").read_text().splitlines()

    def test_it_opens_the_hottest_line_or_the_selected_one_without_a_shell(self):
        self.start_shell("cat p | " + command_line("-"))
        self.expect("1 Flat")
        self.assertEqual(self.edit(), ["-w", "$HOME;x", "+3", str(self.path)])
        self.press("a", "k")
        self.assertEqual(self.edit(3)[2], "+2")
        self.expect("ended with status 3")
        self.press("Up")
        self.expect_selected("1")
        self.assertFalse((self.folder / "ran").exists())

    def test_an_interrupt_ends_only_the_editor(self):
        self.start_shell("trap : INT; " + command_line("p"))
        self.expect("1 Flat")
        self.press("O")
        self.expect("editing")
        self.press("C-c")
        self.expect("1 Flat", "ended by a signal")

    def test_what_is_missing_is_said(self):
        self.start("p", environment="VISUAL=nonesuch")
        for message in "'nonesuch' cannot be run", "gone.py was not found", "no source file is":
            self.press("O")
            self.expect(message)
            self.press("j")
        self.start("p", environment="EDITOR=' '")
        self.press("O")
        self.expect("no editor is set")
