"""Checks what tessel-bench prints. It asserts no speed."""

import json

from program_case import ProgramCase


class Bench(ProgramCase):
    def test_every_case_is_right_and_reported(self):
        result = self.program("tessel-bench", "--suite", "compiler", "--json")
        rows = json.loads(result.stdout)
        self.assertEqual(len(rows), 15, result.stderr)
        for row in rows:
            with self.subTest(row["case"]):
                self.assertEqual(row["suite"], "compiler")
                self.assertGreater(row["seconds"], 0)
                self.assertEqual(row["peer_seconds"], min(row["peers"].values(), default=None))
                self.assertEqual(row["peers"].get(row["peer"]), row["peer_seconds"])

    def test_the_simd_suite(self):
        rows = json.loads(self.program("tessel-bench", "--suite", "simd", "--json").stdout)
        self.assertEqual([row["suite"] for row in rows], ["simd"] * 14)

    def test_the_everyday_suite(self):
        rows = json.loads(self.program("tessel-bench", "--suite", "everyday", "--json").stdout)
        self.assertEqual([row["suite"] for row in rows], ["everyday"] * 6)

    def test_the_kernels_suite(self):
        cases = ["f32-1024", "q4_0-gemv", "softmax-32"]
        options = [word for case in cases for word in ["--case", case]]
        result = self.program("tessel-bench", "--suite", "kernels", "--device", "cpu", "--json", *options)
        self.assertEqual([row["case"] for row in json.loads(result.stdout)], cases)

    def test_the_llm_suite(self):
        rows = json.loads(self.program("tessel-bench", "--suite", "llm", "--device", "cpu", "--json").stdout)
        self.assertEqual([row["case"] for row in rows], ["memory", "decode", "prompt"])

    def test_the_scaling_suite(self):
        rows = json.loads(self.program("tessel-bench", "--suite", "scaling", "--case", "jumps", "--json").stdout)
        self.assertGreater(rows[0]["ptx_time_ratio"], 1)

    def test_chosen_cases(self):
        text = self.program("tessel-bench", "--case", "mandelbrot", "--case", "n-body").stdout
        self.assertRegex(text, r"geometric mean [\d.]+x over 2 of 10 kernels")
        self.assertNotIn("saxpy", text)

    def test_emit(self):
        for form, expected in {"llvm": "define ", "asm": "zmm", "ptx": ".target sm_90"}.items():
            with self.subTest(form):
                code = self.program("tessel-bench", "--case", "saxpy", "--emit", form).stdout
                self.assertIn(expected, code)

    def test_wrong_usage(self):
        mistakes = {"--case none": "not in the suite", "--emit ir": "requires --case",
                    "--case first-launch --emit ir": "not a kernel"}
        for arguments, named in mistakes.items():
            self.assertIn(named, self.program("tessel-bench", *arguments.split(), status=2).stderr)
