"""`tessel cache`, and what the cache does for a program that tunes and launches."""

import json
import os
import re
import resource
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from program_case import ProgramCase

SAMPLES = Path(__file__).resolve().parent.parent / "samples"
SAMPLE = SAMPLES / "tuning-1.json"


def results_of(path):
    return json.loads(path.read_text(encoding="utf-8"))["results"]


class Cache(ProgramCase):
    def setUp(self):
        super().setUp()
        self.cache = self.folder / "a cache"
        self.tuning = self.cache / "tuning.sqlite"
        self.kernels = self.cache / "kernels.sqlite"
        self.env = {**os.environ, "TESSEL_CACHE": "on", "TESSEL_CACHE_DIR": str(self.cache)}

    def tessel(self, *arguments, status=0):
        return self.program("tessel", "cache", *arguments, status=status, env=self.env)

    def lesson(self):
        return self.program("tessel-example-06-tuning", env=self.env)

    def counts(self):
        text = self.tessel("info").stdout
        return [int(count) for count in re.findall(r"^(?:compiled|tuning) \w+: (\d+)", text, re.M)]

    def exported(self):
        self.tessel("export", "out.json")
        return results_of(self.folder / "out.json")

    def change(self, file, statement):
        with closing(sqlite3.connect(file)) as database, database:
            database.execute(statement)

    def test_a_warm_process_compiles_and_tunes_nothing(self):
        self.assertEqual(self.counts(), [0, 0])
        self.assertFalse(self.cache.exists())
        self.assertNotIn("took 0 launches", self.lesson().stdout)
        self.assertEqual(self.counts(), [3, 3])
        before = self.kernels.read_bytes()
        self.assertIn("took 0 launches", self.lesson().stdout)
        self.assertEqual(self.kernels.read_bytes(), before)

        self.tessel("clear", "--kernels")
        self.assertEqual(self.counts(), [0, 3])
        self.tessel("export", "kept.json")
        self.lesson()
        self.tessel("clear")
        self.assertEqual(self.counts(), [0, 0])
        self.tessel("import", "kept.json")
        self.assertIn("took 0 launches", self.lesson().stdout)

    def test_version_1_of_both_formats_opens_whole(self):
        self.tessel("import", SAMPLE)
        self.assertCountEqual(self.exported(), results_of(SAMPLE))
        shutil.copy(SAMPLES / "tuning-1.sqlite", self.tuning)
        self.assertCountEqual(self.exported(), results_of(SAMPLE))

    def test_an_import_from_a_pipe(self):
        text = SAMPLE.read_text(encoding="utf-8")
        self.program("tessel", "cache", "import", "/dev/stdin", env=self.env, input=text)
        self.assertCountEqual(self.exported(), results_of(SAMPLE))

    def test_a_bad_import_changes_nothing(self):
        self.tessel("import", SAMPLE)
        before = self.tuning.read_bytes()
        good = SAMPLE.read_text(encoding="utf-8").replace("product", "another")
        cases = {
            "": "not JSON",
            good[:-20]: "not JSON",
            "[]": "no object",
            "{}": '"format" is missing',
            good.replace('"version": 1', '"version": 2'): "version 2, from a newer Tessel",
            '{"results": [0], "format": "tessel-tuning", "version": 2}': "from a newer Tessel",
            '{"results": [], "results": []}': '"results" twice',
            good.replace("0.00025", "-1"): 'result 5: "seconds" is -1',
            good.replace("1024x", "1000x"): 'result 2: "shape" is "1000x64x0"',
            good.replace('"failed"', '"lost"'): '"outcome" is "lost"',
            good.replace('"odd"', '"large"'): "result 4: result 3 is for the same",
        }
        for text, cause in cases.items():
            with self.subTest(cause):
                (self.folder / "bad.json").write_text(text, encoding="utf-8")
                error = self.tessel("import", "bad.json", status=1).stderr
                self.assertRegex(error, f"^tessel: error: bad.json: .*{re.escape(cause)}")
        self.assertIn("cannot read", self.tessel("import", "none.json", status=1).stderr)
        self.assertIn("own file", self.tessel("export", self.tuning, status=1).stderr)
        self.assertIn("cannot write", self.tessel("export", "/dev/full", status=1).stderr)
        self.assertEqual(self.tuning.read_bytes(), before)

    def test_processes_that_write_at_once_lose_nothing(self):
        good = SAMPLE.read_text(encoding="utf-8")
        for number in range(6):
            text = good.replace("product", f"product {number}")
            (self.folder / f"{number}.json").write_text(text, encoding="utf-8")
        with ThreadPoolExecutor(8) as pool:
            runs = [pool.submit(self.lesson) for _ in range(2)]
            runs += [pool.submit(self.tessel, "import", f"{number}.json") for number in range(6)]
        for run in runs:
            self.assertNotIn("warning", run.result().stderr)
        self.assertEqual(self.counts()[1], 3 + 6 * 4 + 1)

    def test_damaged_files_stop_no_kernel(self):
        self.lesson()
        for file in self.kernels, self.tuning:
            file.write_bytes(file.read_bytes()[:4096] + b"\xff" * 8192)
        before = self.tuning.read_bytes()
        self.assertIn("tuning.sqlite is damaged", self.lesson().stderr)
        self.assertIn("compiled kernels: 3", self.tessel("info", status=1).stdout)
        self.assertIn("is damaged", self.tessel("import", SAMPLE, status=1).stderr)
        self.assertEqual(self.tuning.read_bytes(), before)
        self.tessel("clear", "--tuning")
        self.assertEqual(self.counts(), [3, 0])

    def test_newer_and_foreign_files_are_left_alone(self):
        self.lesson()
        self.change(self.tuning, "PRAGMA user_version = 2")
        self.change(self.kernels, "PRAGMA application_id = 7")
        before = [file.read_bytes() for file in (self.kernels, self.tuning)]
        self.assertIn("newer Tessel", self.lesson().stderr)
        for command in ["info"], ["clear"], ["import", SAMPLE], ["export", "out.json"]:
            self.assertIn("newer Tessel", self.tessel(*command, status=1).stderr)
        self.assertEqual([file.read_bytes() for file in (self.kernels, self.tuning)], before)

    def test_a_program_runs_with_no_usable_folder(self):
        self.cache.write_text("a file")
        self.assertIn("last only as long as this process", self.lesson().stderr)
        for name in "TESSEL_CACHE_DIR", "XDG_CACHE_HOME", "HOME":
            self.env.pop(name, None)
        self.assertNotIn("warning", self.lesson().stderr)
        self.assertIn("no cache folder", self.tessel("info").stdout)
        self.assertIn("no cache folder", self.tessel("import", SAMPLE, status=1).stderr)

    def test_a_program_runs_where_files_cannot_grow(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

        result = self.program("tessel-example-06-tuning", env=self.env, preexec_fn=limit)
        self.assertEqual(re.findall(r"warning: .*/(\w+).sqlite", result.stderr).count("tuning"), 1)

    def test_wrong_usage(self):
        mistakes = {"": "subcommand", "empty": ": empty", "export": "FILE", "import a b": ": b", "clear all": ": all"}
        for arguments, named in mistakes.items():
            self.assertIn(named, self.tessel(*arguments.split(), status=2).stderr)
