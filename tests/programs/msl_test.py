"""`tessel msl optimize`."""

import os
import resource
import shutil
import signal
from pathlib import Path

from program_case import BUILD, ProgramCase

SHADER = (Path(__file__).resolve().parents[1] / "msl/fixtures/gemm_q8_0.metal").read_bytes()
REPORT = "bind 3072 bytes of scratch at [[threadgroup(0)]]\n"


class MslTest(ProgramCase):
    def setUp(self):
        super().setUp()
        self.input = self.folder / "in.metal"
        self.output = self.folder / "out.metal"
        self.input.write_bytes(SHADER)

    def optimize(self, *arguments, **options):
        arguments = arguments or ("in.metal", "-o", "out.metal")
        return self.program("tessel", "msl", "optimize", *arguments, errors="replace", **options)

    def test_rewrites_and_reports_the_scratch(self):
        result = self.optimize()
        self.assertEqual((result.stdout, result.stderr), ("gemm: rewritten; " + REPORT, ""))
        for text in b"char* scratch [[threadgroup(0)]]", b"_walk += 128;", b"#pragma unroll(4)\n":
            self.assertIn(text, self.output.read_bytes())
        self.assertEqual(self.input.read_bytes(), SHADER)

    def test_its_own_output_is_verified_and_kept(self):
        self.optimize()
        result = self.optimize("out.metal", "-o", "again.metal")
        self.assertEqual(result.stdout, "gemm: already optimised; " + REPORT)
        self.assertEqual((self.folder / "again.metal").read_bytes(), self.output.read_bytes())
        self.input.write_bytes(self.output.read_bytes().replace(b"+= 128;", b"+= 64;"))
        self.assertIn("does not verify", self.optimize(status=3).stderr)

    def test_a_decline_names_the_line_and_copies_the_input(self):
        shader = SHADER.replace(b"slice_0 < 4U", b"slice_0 < 9U")
        line = shader[: shader.index(b"slice_0 < 9U")].count(b"\n") + 1
        self.input.write_bytes(shader)
        self.output.write_bytes(b"stale")
        result = self.optimize(status=3)
        self.assertEqual(result.stdout, "")
        self.assertRegex(
            result.stderr,
            rf"^in.metal:{line}:16: error: declined: the trip count is over 8.*\n"
            r" {12}if\(slice_0 < 9U\)\n {15}\^\n$",
        )
        self.assertEqual(self.output.read_bytes(), shader)

    def test_the_budget(self):
        self.optimize("in.metal", "-o", "out.metal", "--scratch-bytes", 3072)
        result = self.optimize("in.metal", "-o", "out.metal", "--scratch-bytes", 3056, status=3)
        self.assertIn("3072 bytes exceeds the budget of 3056", result.stderr)
        self.input.write_bytes(SHADER.replace(b"half, int(512)", b"half, int(4096)"))
        self.assertIn("the budget of 8192", self.optimize(status=3).stderr)
        result = self.optimize("in.metal", "-o", "out.metal", "--scratch-bytes", 32768)
        self.assertIn("bind 10240 bytes", result.stdout)

    def test_a_file_from_windows_keeps_its_form(self):
        def saved(text):
            text = text.replace(b"\n", b"\r\n").replace(b"    ", b"\t").rstrip()
            return b"\xef\xbb\xbf// caf\xc3\xa9 caf\xe9\r\n" + text

        self.optimize()
        expected = saved(self.output.read_bytes())
        self.input.write_bytes(saved(SHADER))
        self.optimize()
        self.assertEqual(self.output.read_bytes(), expected)

    def test_bad_input_loses_nothing(self):
        for text in b"", bytes(range(256)), SHADER[:-99], SHADER.decode().encode("utf-16"):
            self.input.write_bytes(text)
            for output in self.output, self.input:
                self.assertIn("declined", self.optimize("in.metal", "-o", output, status=3).stderr)
                self.assertEqual(output.read_bytes(), text)

    def test_in_place_through_a_link(self):
        self.input.chmod(0o640)
        self.output.symlink_to("in.metal")
        self.optimize()
        self.assertTrue(self.output.is_symlink())
        self.assertIn(b"#pragma unroll(4)", self.input.read_bytes())
        self.assertEqual(self.input.stat().st_mode & 0o777, 0o640)

    def test_a_failed_write_keeps_the_old_file(self):
        def limit_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

        result = self.optimize("in.metal", "-o", "in.metal", status=1, preexec_fn=limit_files)
        self.assertIn("cannot write in.metal: File too large", result.stderr)
        self.assertEqual(self.input.read_bytes(), SHADER)
        self.assertEqual(os.listdir(self.folder), ["in.metal"])

    def test_paths_that_cannot_be_used(self):
        self.output.write_bytes(b"kept")
        result = self.optimize("none.metal", "-o", "out.metal", status=1)
        self.assertIn("cannot read none.metal: No such file", result.stderr)
        self.assertEqual(self.output.read_bytes(), b"kept")
        for path, cause in ("none/out.metal", "No such file"), (".", "Is a directory"):
            result = self.optimize("in.metal", "-o", path, status=1)
            self.assertIn(f"cannot write {path}: {cause}", result.stderr)

    def test_wrong_usage(self):
        self.assertIn("--output is required", self.optimize("in.metal", status=2).stderr)
        for budget in "-16", "8k", "1.5":
            arguments = "in.metal", "-o", "out.metal", "--scratch-bytes", budget
            self.assertIn("--scratch-bytes", self.optimize(*arguments, status=2).stderr)
        self.assertIn("subcommand", self.program("tessel", "msl", status=2).stderr)
        self.assertIn("optimise", self.program("tessel", "msl", "optimise", status=2).stderr)
        self.assertFalse(self.output.exists())

    def test_needs_no_other_program(self):
        alone = shutil.copy(BUILD / "bin/tessel", self.folder)
        self.command(alone, "msl", "optimize", "in.metal", "-o", "out.metal")
