"""
Runs the unittest cases of one file and reports them as TAP. Usage: tap.py FILE [NAME...]

The status is 1 if a test failed or none ran. Automake's driver is told to ignore it, or it would
count each failing file once more; a run that dies still lacks its plan, which is an error.
"""

import importlib.util
import sys
import unittest
from pathlib import Path


def cases_of(suite):
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from cases_of(test)
        else:
            yield test


class TapResult(unittest.TestResult):
    def __init__(self):
        super().__init__()
        self.count = 0
        self.failed = 0

    def report(self, ok, test, directive="", error=None):
        self.count += 1
        self.failed += not ok
        name = test.id().replace("#", " ")
        print(f"{'ok' if ok else 'not ok'} {self.count} - {name}{directive}")
        if error:
            for line in self._exc_info_to_string(error, test).splitlines():
                print(f"# {line}")
        sys.stdout.flush()

    def addSuccess(self, test):
        self.report(True, test)

    def addSkip(self, test, reason):
        self.report(True, test, f" # SKIP {reason}")

    def addError(self, test, err):
        self.report(False, test, error=err)

    addFailure = addError

    def addSubTest(self, test, subtest, err):
        if err:
            self.report(False, subtest, error=err)


def main(path, *names):
    spec = importlib.util.spec_from_file_location(Path(path).stem, path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    found = cases_of(unittest.defaultTestLoader.loadTestsFromModule(module))
    wanted = [test for test in found if not names or any(name in test.id() for name in names)]
    result = TapResult()
    unittest.TestSuite(wanted).run(result)
    print(f"1..{result.count}" if result.count else "Bail out! no tests")
    return 1 if result.failed or not result.count else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
