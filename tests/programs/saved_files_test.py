"""Files as people save them give what clean ones do, under names as people choose them."""

import json
import os
import struct
from pathlib import Path

from program_case import ProgramCase
from ptx_run_test import FLOATS, SCALE, SCALED, npy

TESTS = Path(__file__).resolve().parents[1]
NAME = "Données d'été/größe 模型"
BOM = b"\xef\xbb\xbf"


def forms_of(text, comment=None):
    """Each changes one thing, and the last changes all."""
    forms = {
        "CRLF": text.replace(b"\n", b"\r\n"),
        "CR": text.replace(b"\n", b"\r"),
        "BOM": BOM + text,
        "tabs": text.replace(b"  ", b"\t"),
        "no last newline": text.rstrip(),
        "blank lines": b"\n\n" + text.replace(b"\n", b" \t\n\n"),
    }
    if comment:
        forms["accents"] = text.replace(b"\n", b" " + comment + b"\n")
    last = forms.get("accents", text).replace(b"\n", b"\r\n").replace(b"  ", b"\t")
    return {**forms, "all": BOM + last.rstrip()}.items()


class SavedFiles(ProgramCase):
    def save(self, extension, contents):
        path = self.folder / (NAME + extension)
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(contents)
        return NAME + extension

    def tessel(self, *arguments, **options):
        return self.program("tessel", *arguments, encoding="utf-8", errors="replace", **options)

    def scaled(self, module, array):
        launch = "--kernel", "scale", "--grid", 1, "--block", 4
        buffers = f"in:{self.save('.npy', array)}", f"out:{NAME}.out:f32:4"
        self.tessel("ptx", "run", module, *launch, *buffers, "f32:0.5", "bytes:0000803f")
        return (self.folder / (NAME + ".out")).read_bytes()

    def test_ptx(self):
        def results(text):
            path = self.save(".ptx", text)
            self.assertEqual(self.tessel("ptx", "check", path).stderr, "")
            self.assertEqual(self.scaled(path, npy(FLOATS)), SCALED)
            lines = self.tessel("ptx", "fmt", path).stdout.splitlines()
            code = [line.split("  //")[0] for line in lines if line]
            return code, self.tessel("ptx", "info", path, "--json").stdout

        clean = results(SCALE.encode())
        for form, text in forms_of(SCALE.encode(), b"// caf\xc3\xa9 caf\xe9"):
            with self.subTest(form):
                self.assertEqual(results(text), clean)

    def test_an_error_in_ptx_keeps_its_place(self):
        for form, text in forms_of(SCALE.replace("%tid.x", "wrong").encode(), b"// \xc3\xa9"):
            with self.subTest(form):
                errors = self.tessel("ptx", "check", self.save(".ptx", text), status=1).stderr
                line, column = 15 if form == "blank lines" else 7, 13 if b"\tmov" in text else 14
                self.assertTrue(errors.startswith(f"{NAME}.ptx:{line}:{column}: error: "), errors)

    def test_msl(self):
        def optimized(text):
            self.tessel("msl", "optimize", self.save(".metal", text), "-o", NAME + ".out")
            text = (self.folder / (NAME + ".out")).read_bytes()
            return text.removeprefix(BOM).replace(comment, b"").split()

        comment = b"// caf\xc3\xa9 caf\xe9"
        shader = (TESTS / "msl/fixtures/gemm_half.metal").read_bytes()
        clean = optimized(shader)
        self.assertIn(b"#pragma", clean)
        for form, text in forms_of(shader, comment):
            with self.subTest(form):
                self.assertEqual(optimized(text), clean)

    def test_npy(self):
        module = self.save(".ptx", SCALE.encode())
        for fields in (
            "{'descr': '<f4', 'fortran_order': False, 'shape': (2L, 2L), }\n",
            "{'descr': '<f4', 'fortran_order': True, 'shape': (1, 4, 1), }\n",
            '{"shape":(4,),"fortran_order":False,"descr":"=f4"}',
            "{'descr' :\t'>u1',\r\n 'fortran_order': False,\r\n 'shape': ( 2 , 8 )}\r\n",
        ):
            for version, length in (1, "<H"), (2, "<I"), (3, "<I"):
                with self.subTest(fields, version=version):
                    start = b"\x93NUMPY" + bytes([version, 0]) + struct.pack(length, len(fields))
                    self.assertEqual(self.scaled(module, start + fields.encode() + FLOATS), SCALED)

    def test_cache_exports(self):
        env = {**os.environ, "TESSEL_CACHE": "on", "TESSEL_CACHE_DIR": str(self.folder / "mémoire")}

        def exported(text):
            self.tessel("cache", "clear", env=env)
            self.tessel("cache", "import", self.save(".json", text), env=env)
            self.tessel("cache", "export", NAME + ".out", env=env)
            return json.loads((self.folder / (NAME + ".out")).read_bytes())

        sample = (TESTS / "samples/tuning-1.json").read_bytes()
        rewritten = json.dumps(json.loads(sample), sort_keys=True, ensure_ascii=True).encode()
        for form, text in [*forms_of(sample), ("sorted and escaped", rewritten)]:
            with self.subTest(form):
                self.assertEqual(exported(text), json.loads(sample))
        for encoding in "utf-16", "cp1252":
            path = self.save(".json", sample.decode().encode(encoding))
            self.assertIn("in UTF-8", self.tessel("cache", "import", path, env=env, status=1).stderr)

    def test_a_model_and_its_prompt(self):
        prompt = "café\tcrème\nhello"
        model = self.save(".gguf", b"")
        self.program("tessel-llm-sample", model)
        clean = self.program("tessel-llm", model, "--prompt", prompt, "--show-tokens").stdout
        self.assertTrue(clean.endswith(" 10 264\n"), clean)
        for form, text in forms_of(prompt.encode() + b"\n"):
            # In a prompt, those are text.
            if form == "blank lines":
                continue
            with self.subTest(form):
                arguments = "--prompt-file", self.save(".txt", text), "--show-tokens"
                self.assertEqual(self.program("tessel-llm", model, *arguments).stdout, clean)
