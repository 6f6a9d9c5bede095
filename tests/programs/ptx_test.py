"""`tessel ptx check`, `fmt`, `info` and `ast`."""

import csv
import json
import os
import re
import shutil
import sys
import unittest
from pathlib import Path

from program_case import BUILD, ProgramCase

ROOT = Path(__file__).resolve().parents[2]
SHARED = Path(os.environ.get("TESSEL_SHARED", "")) / "ptx"
needs_shared = unittest.skipUnless("TESSEL_SHARED" in os.environ, "TESSEL_SHARED names no folder of PTX")
needs_ptxas = unittest.skipUnless(shutil.which("ptxas"), "there is no ptxas on the PATH")

MODULE = b""".version 8.0
.target sm_90
.address_size 64
.file 1 "caf\xe9\\a.cu"
.visible .entry k(.param .u64 p) { // \xff\x00"
.reg .b32 %r<3>; .shared .b32 tile[8];
mov.u32 %r1, %tid.x; mov.u32 %r2, 18446744073709551615;
ret; }
"""


def corpus():
    with open(SHARED / "corpus/INDEX.tsv") as index:
        return list(csv.DictReader(index, delimiter="\t"))


class PtxTest(ProgramCase):
    def setUp(self):
        super().setUp()
        (self.folder / "good.ptx").write_bytes(MODULE)

    def ptx(self, *arguments, **options):
        return self.program("tessel", "ptx", *arguments, encoding="latin-1", **options)

    def test_check_is_silent_on_a_valid_module(self):
        result = self.ptx("check", "good.ptx")
        self.assertEqual(result.stdout + result.stderr, "")

    def test_check_reports_every_file(self):
        (self.folder / "bad.ptx").write_bytes(MODULE.replace(b"%r1,", b"%r3,"))
        result = self.ptx("check", "bad.ptx", "none.ptx", ".", "good.ptx", status=1)
        lines = result.stderr.splitlines()
        self.assertEqual(lines[0], "bad.ptx:7:9: error: '%r3' is not declared, in 'mov.u32'")
        self.assertEqual(lines[2], "        ^")
        self.assertIn("cannot read none.ptx: No such file", lines[3])
        self.assertIn("cannot read .: Is a directory", lines[4])

    def test_wrong_usage(self):
        for arguments, named in {"": "subcommand", "check": "FILE", "fmt a b": ": b", "frob": ": frob"}.items():
            self.assertIn(named, self.ptx(*arguments.split(), status=2).stderr)

    def test_a_syntax_error_gives_no_output(self):
        (self.folder / "cut.ptx").write_bytes(MODULE[:-12])
        for command in ("fmt", "info", "ast"):
            result = self.ptx(command, "cut.ptx", status=1)
            self.assertEqual(result.stdout, "")
            self.assertRegex(result.stderr, r"^cut\.ptx:7:\d+: error: ")

    def test_info(self):
        self.assertIn("shared memory: 32 bytes", self.ptx("info", "good.ptx").stdout)
        (kernel,) = json.loads(self.ptx("info", "good.ptx", "--json").stdout)["kernels"]
        self.assertEqual(kernel["parameters"], [dict(name="p", type="u64", bytes=8, alignment=8)])
        self.assertEqual(kernel["registers"], {"b32": 3})
        self.assertEqual(kernel["instructions"], {"mov": 2, "ret": 1})

    def test_ast_is_json_whatever_the_bytes(self):
        text = self.program("tessel", "ptx", "ast", "good.ptx", encoding="utf-8").stdout
        *_, file, kernel = json.loads(text)["statements"]
        self.assertEqual(file["path"], "caf\ufffd\\a.cu")
        comment, *_, move, _ = kernel["body"]["statements"]
        self.assertEqual(comment["text"], '// \ufffd\x00"')
        self.assertEqual(move["operands"][1]["value"], 2**64 - 1)
        self.assertEqual((move["span"]["line"], move["span"]["column"]), (7, 22))

    @needs_shared
    def test_the_corpus_gets_its_verdicts(self):
        self.ptx("check", *SHARED.glob("cases/*.ptx"))
        for row in corpus():
            with self.subTest(row["file"]):
                path = SHARED / "corpus" / row["file"]
                errors = self.ptx("check", path, status=int(row["verdict"] == "invalid")).stderr
                if row["verdict"] == "invalid":
                    line = re.match(r"line (\d+)", row["ptxas_13.0_says"])[1]
                    self.assertTrue(errors.startswith(f"{path}:{line}:"), errors)

    @needs_shared
    @needs_ptxas
    def test_ptxas_builds_the_same_code_after_fmt(self):
        valid = [SHARED / "corpus" / row["file"] for row in corpus() if row["verdict"] == "valid"]
        for path in [*SHARED.glob("cases/*.ptx"), *valid]:
            with self.subTest(path.name):
                text = self.ptx("fmt", path).stdout
                target = re.search(r"^\.target sm_(\d+)(\w?)", text, re.M)
                architecture = target[1] + target[2] if int(target[1]) >= 75 else "75"
                is_linkable = re.search(r"^\.version (\S+)", text, re.M)[1] >= "3.1"
                options = [f"-arch=sm_{architecture}", *["-c"] * is_linkable]
                built = []
                for source in (path.read_bytes(), text.encode("latin-1")):
                    (self.folder / "a.ptx").write_bytes(source)
                    self.command("ptxas", *options, "a.ptx", "-o", "a.o")
                    built.append(loaded_sections((self.folder / "a.o").read_bytes()))
                self.assertEqual(built[0], built[1])
                self.assertEqual(self.ptx("fmt", "a.ptx").stdout, text)

    @needs_ptxas
    def test_the_table_agrees_with_ptxas(self):
        tool = ROOT / "tools/ptx_agreement"
        sizes = ["--count", 1000, "--modules", 200]
        self.command(sys.executable, "-B", tool, "--tessel", BUILD / "bin/tessel", *sizes)


def loaded_sections(elf):
    """The code and data of a 64-bit ELF file. Its debugging sections hold the lines of the PTX."""

    def number(offset, size):
        return int.from_bytes(elf[offset : offset + size], "little")

    headers = [number(0x28, 8) + 64 * i for i in range(number(0x3C, 2))]
    allocated, no_bits = 2, 8
    return [
        elf[number(at + 24, 8) :][: number(at + 32, 8)]
        for at in headers
        if number(at + 8, 8) & allocated and number(at + 4, 4) != no_bits
    ]
