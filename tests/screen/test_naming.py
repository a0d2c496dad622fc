"""`A` gives the selection another name, and the file of names keeps it."""

import os

from terminal import ScreenCase


class Naming(ScreenCase):
    def setUp(self):
        super().setUp()
        self.write("game", "main;f_71000a0 5\nmain;=f(1,2) 3\n")

    def name(self, text):
        self.press("A", "C-u", text, "Enter")

    def test_the_first_name_asks_for_a_file_and_the_next_does_not(self):
        self.start("game")
        self.name("step(int, int)")
        self.expect("Keep names in: names.csv")
        self.press("Enter")
        self.expect_row(" 5 ", "step(int, int)")
        self.press("j")
        self.name("=draw")
        self.expect_row(" 3 ", "=draw")
        self.assertEqual((self.folder / "names.csv").read_text(),
                         "f_71000a0,\"step(int, int)\"\n\"'=f(1,2)\",'=draw\n")
        self.press("Y")
        self.assertIn("game --names names.csv", self.clipboard())

    def test_a_filter_outlives_each_new_name(self):
        self.start("game", "--names", "n.tsv")
        self.expect("there is no n.tsv yet")
        self.name("step")
        self.press("f")
        self.name("stride")
        self.expect("stride", "5 of 8", "f_71000a0 is named in n.tsv")
        self.name(" ")
        self.expect("f_71000a0 has no other name", "5 of 8")
        self.assertEqual((self.folder / "n.tsv").read_text(),
                         "f_71000a0\tstep\nf_71000a0\tstride\nf_71000a0\t\n")

    def test_the_file_keeps_its_layout_and_what_was_added_meanwhile(self):
        text = "\ufeffName;Size;Location\r\nother;4;00001000"
        self.write("n.csv", text[:19])
        self.start("game", "--names", "n.csv")
        self.write("n.csv", text)
        self.name("step")
        self.expect_row(" 5 ", "step")
        self.assertEqual((self.folder / "n.csv").read_bytes().decode(),
                         text + "\r\nstep;;f_71000a0\r\n")

    def test_what_cannot_be_written_is_left_as_it_was(self):
        self.write("notes.csv", "no table\n")
        self.write("a.c", "int a;\n")
        os.mkfifo(self.folder / "pipe")
        self.start("game")
        for path, saying in (("game", "is an input"), ("a.c", "a.c exists"),
                             ("notes.csv", "notes.csv:1: expected OLD,NEW"),
                             ("pipe", "no regular file"), ("gone/n.csv", "No such file")):
            self.name("step")
            self.press("C-u", path, "Enter")
            self.expect(saying, "f_71000a0")
        self.assertEqual((self.folder / "notes.csv").read_text(), "no table\n")
