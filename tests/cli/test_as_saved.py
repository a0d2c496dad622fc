"""Every fixture reads the same however it was saved, and every case gives its stacks."""

import gzip
import lzma
import shutil
import subprocess
from collections import Counter
from decimal import Decimal

from harness import FIXTURES, Case

ELF = sorted(FIXTURES.glob("symbols/elf/*"))
TEXT_FORMS = {
    "CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "byte-order mark": lambda data: b"\xef\xbb\xbf" + data,
    "UTF-16LE": lambda data: ("\ufeff" + data.decode().replace("\n", "\r\n")).encode("utf-16-le"),
    "UTF-16BE": lambda data: ("\ufeff" + data.decode()).encode("utf-16-be"),
    "blank lines": lambda data: b"\n\n" + data.replace(b"\n", b"\n\n") + b"\n",
    "trailing spaces": lambda data: data.replace(b"\n", b" \t \n"),
    "banner": lambda data: b"Last login: Tue Mar  3 09:12:44 from gate\n$ ./record.sh\n\n" + data,
    "no last newline": lambda data: data.removesuffix(b"\n"),
}


def zstd(data):
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


def fixtures():
    """Each file, with the arguments that it needs beside it."""
    for path in sorted(FIXTURES.glob("formats/*/*")):
        yield path, []
    for path in sorted(FIXTURES.glob("symbols/*/*")):
        if not path.name.startswith("capture"):
            yield path, sorted(path.parent.glob("capture*"))


def is_text(data):
    return all(byte >= 32 or byte in b"\t\r\n" for byte in data)


class AsSaved(Case):
    def reading(self, *args, **options):
        report = self.report("flat", "--raw", *args, **options)
        return report["format"], report["total"], report["rows"], len(report["warnings"])

    def check(self, forms, suits=lambda data: True, piped=False):
        chosen = [(path, beside) for path, beside in fixtures() if suits(path.read_bytes())]
        if "without elfutils" in self.run_profnav(*ELF, status=None).err:
            chosen = [(path, beside) for path, beside in chosen if path not in ELF]
        self.assertTrue(chosen)
        for path, beside in chosen:
            data = path.read_bytes()
            clean = self.reading(self.write(path.name, data), *beside)
            for form, saved_as in forms.items():
                with self.subTest(file=f"{path.parent.name}/{path.name}", form=form):
                    if piped:
                        got = self.reading("-", *beside, stdin=saved_as(data))
                    else:
                        got = self.reading(self.write(path.name, saved_as(data)), *beside)
                    self.assertEqual(got, clean)

    def needs(self, packed):
        if "build lacks" in self.run_profnav("-", stdin=packed, status=None).err:
            self.skipTest("this build cannot decompress it")

    def test_text_in_every_form(self):
        self.check(TEXT_FORMS, is_text)

    def test_utf16_without_a_mark_is_refused(self):
        for encoding in "utf-16-le", "utf-16-be":
            path = self.write("bare.folded", "main;parse;lex 42\n".encode(encoding) * 5)
            self.assertIn("binary data of no known kind", self.run_profnav(path, status=1).err)

    def test_a_pipe(self):
        self.check({"plain": bytes}, piped=True)

    def test_gzip(self):
        self.needs(gzip.compress(b"main 1\n"))
        self.check({"gzip": gzip.compress})
        self.check({"gzip": gzip.compress}, piped=True)

    def test_a_wrong_checksum_is_told_even_if_the_end_is_not_needed(self):
        self.needs(gzip.compress(b"main 1\n"))
        for path, beside in fixtures():
            packed = bytearray(gzip.compress(path.read_bytes()))
            packed[-6] ^= 1
            with self.subTest(file=f"{path.parent.name}/{path.name}"):
                self.assertRegex(
                    self.run_profnav(self.write(path.name, packed), *beside, status=None).err,
                    "the gzip data is damaged|without elfutils")

    def test_damage_is_the_cause_of_a_failure_however_far_on_it_shows(self):
        self.needs(gzip.compress(b"main 1\n"))
        text = b"main 1\n" * 9 + b"main " + b"9" * 30 + b"\n" + b"main 1\n" * 1000000
        self.refused(self.write("whole.gz", gzip.compress(text)), saying="overflows")
        self.refused(self.write("cut.gz", gzip.compress(text)[:-9]), saying="is cut short")

    def test_xz(self):
        self.needs(lzma.compress(b"main 1\n"))
        self.check({"xz": lzma.compress})

    def test_zstd(self):
        if not shutil.which("zstd"):
            self.skipTest("zstd is not installed")
        self.needs(zstd(b"main 1\n"))
        self.check({"zstd": zstd})


class Configuration(Case):
    def test_the_fixture_in_every_form(self):
        folder = FIXTURES / "settings" / "config"
        data = (folder / "profnavrc").read_bytes()

        def categories(content):
            return self.report("category", "--config", self.write("rc", content), "--no-defaults",
                               folder / "capture")["rows"]

        clean = categories(data)
        self.assertNotEqual(clean, categories(b""))
        for form in TEXT_FORMS.keys() - {"banner"}:  # that is a mistake, and named as one
            with self.subTest(form):
                self.assertEqual(categories(TEXT_FORMS[form](data)), clean)


class Cases(Case):
    def test_each_gives_its_stacks(self):
        cases = sorted(FIXTURES.glob("cases/*.in"))
        self.assertTrue(cases)
        for path in cases:
            counted = path.name.startswith(("perf-", "cpuprofile-"))
            want = Counter()
            for line in path.with_suffix(".folded").read_text(encoding="utf-8").splitlines():
                stack, _, weight = line.rpartition(" ")
                want[stack] += Decimal(weight)
            with self.subTest(case=path.stem):
                metric = ["--metric", "samples"] if counted else []
                self.assertEqual(self.folded("--raw", "--strict", *metric, path), dict(want))
