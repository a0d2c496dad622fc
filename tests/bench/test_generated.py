"""Small inputs from the benchmark's generators give the answers that those know."""

import sys
from pathlib import Path

from harness import PROFNAV, Case

sys.path.insert(0, str(Path(__file__).parent))

from answers import given_answer, true_answer  # noqa: E402
from inputs import FORMATS, generated  # noqa: E402
from shapes import SHAPES, WRITERS, shaped  # noqa: E402

GENERATOR = Path(PROFNAV).with_name("genprofile")


class Generated(Case):
    def check(self, input):
        self.assertEqual(given_answer(Path(PROFNAV), input), true_answer(input))

    def test_every_format(self):
        for format in FORMATS.values():
            with self.subTest(format.name):
                self.check(generated(GENERATOR, self.folder, format, 3000))

    def test_every_shape(self):
        for shape in SHAPES.values():
            for format in WRITERS:
                with self.subTest(f"{shape.name} as {format}"):
                    self.check(shaped(self.folder, FORMATS[format], shape, 200))
