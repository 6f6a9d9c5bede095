"""`tessel ptx run`: its arguments and files, and the kernels of real compilers."""

import array
import itertools
import random
import shutil
import struct
from pathlib import Path

from program_case import ProgramCase

KERNELS = Path(__file__).parent / "kernels"
SCALE = """.version 8.0
.target sm_75
.address_size 64
.entry scale(.param .u64 p0, .param .u64 p1, .param .f32 p2, .param .align 4 .b8 p3[4]) {
  .reg .b64 in, out; .reg .b32 i, x, factor, term;
  ld.param.u64 in, [p0]; ld.param.u64 out, [p1]; ld.param.f32 factor, [p2]; ld.param.b32 term, [p3];
  mov.u32 i, %tid.x; mad.wide.u32 in, i, 4, in; mad.wide.u32 out, i, 4, out;
  ld.global.f32 x, [in]; fma.rn.f32 x, x, factor, term; st.global.f32 [out], x;
}
"""
FLOATS = struct.pack("<4f", 1, 2, 3, 4)
SCALED = struct.pack("<4f", 1.5, 2, 2.5, 3)


def npy(data, shape="(4,)", descr="<f4", fortran=False, version=1):
    header = f"{{'descr': {descr!r}, 'fortran_order': {fortran}, 'shape': {shape}, }}".ljust(117) + "\n"
    length = len(header).to_bytes(2 if version == 1 else 4, "little")
    return b"\x93NUMPY" + bytes([version, 0]) + length + header.encode() + data


class Files(ProgramCase):
    def setUp(self):
        super().setUp()
        (self.folder / "k.ptx").write_text(SCALE)
        (self.folder / "in.bin").write_bytes(FLOATS)

    def scale(self, source, target, *more, block=4, values=("f32:0.5", "bytes:0000803f"), **options):
        launch = ["--kernel", "scale", "--grid", "1", "--block", block]
        return self.program("tessel", "ptx", "run", "k.ptx", *launch, *more, source, target, *values, **options)

    def test_raw_files(self):
        self.scale("in:in.bin", "out:a:b é.bin:f32:4", "--check")
        self.assertEqual((self.folder / "a:b é.bin").read_bytes(), SCALED)

    def test_each_version_of_npy(self):
        for version in 1, 2, 3:
            (self.folder / "x.npy").write_bytes(npy(FLOATS, "(2, 2)", version=version))
            self.scale("in:x.npy", "out:y.npy:f32:4")
            self.assertEqual((self.folder / "y.npy").read_bytes(), npy(SCALED))
            self.scale("in:in.bin", "inout:x.npy")
            self.assertEqual((self.folder / "x.npy").read_bytes(), npy(SCALED, "(2, 2)", version=version))

    def test_npy_that_a_kernel_would_misread(self):
        for contents, cause in [
            (npy(FLOATS, descr=">f4"), "big-endian"),
            (npy(FLOATS, "(2, 2)", fortran=True), "Fortran"),
            (npy(FLOATS, descr="|O"), "not plain numbers"),
            (npy(FLOATS, "(2 2)"), "no valid shape"),
            (npy(FLOATS)[:-1], "does not match its shape"),
            (npy(FLOATS)[:40], "cut short"),
            (FLOATS, "not an .npy file"),
        ]:
            (self.folder / "x.npy").write_bytes(contents)
            self.assertRegex(self.scale("in:x.npy", "out:y:f32:4", status=1).stderr, f"x.npy: .*{cause}")

    def test_an_archive_is_not_taken_for_raw_bytes(self):
        (self.folder / "x.npz").write_bytes(b"PK\3\4" + npy(FLOATS))
        result = self.scale("in:x.npz", "out:y:f32:4", status=1)
        self.assertIn("x.npz: it is an archive", result.stderr)

    def test_a_failed_run_leaves_files_alone(self):
        (self.folder / "old.bin").write_bytes(b"old")
        result = self.scale("inout:in.bin", "out:old.bin:f32:3", status=1)
        self.assertRegex(result.stderr, r"^k.ptx:8:\d+: error: .* out of bounds, in thread \(3, 0, 0\)")
        result = self.scale("out:old.bin:f32:4", "out:missing/new.bin:f32:4", status=1)
        self.assertIn("missing/new.bin", result.stderr)
        result = self.scale("in:in.bin", "out:old.bin:f32:4", "--steps", "3", status=1)
        self.assertIn("step", result.stderr)
        self.assertEqual((self.folder / "old.bin").read_bytes(), b"old")
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["in.bin", "k.ptx", "old.bin"])

    def test_wrong_usage(self):
        for target in "out:y:f32", "out:y:f31:4", "out:y:f32:-1", "u8:256", "bytes:0", "5", "inout:in.bin":
            self.assertIn(target, self.scale("inout:in.bin", target, status=2).stderr)
        result = self.scale("in:in.bin", "in:in.bin", block="4,", status=2)
        self.assertIn("--block", result.stderr)
        result = self.scale("in:in.bin", "in:in.bin", "--device", "cuda", "--check", status=2)
        self.assertIn("--check", result.stderr)
        self.assertIn("takes 4 arguments", self.scale("in:in.bin", "u64:0", values=(), status=1).stderr)


class Compilers(ProgramCase):
    def compile(self, compiler, source, *flags):
        if not shutil.which(compiler):
            self.skipTest(f"{compiler} is not on the PATH")
        self.command(compiler, *flags, KERNELS / source, "-o", "k.ptx")

    def launch(self, kernel, blocks, threads, values, size, *more, status=0):
        (self.folder / "in").write_bytes(array.array("i", values).tobytes())
        launch = ["--kernel", kernel, "--grid", blocks, "--block", threads, "--check"]
        arguments = ["in:in", f"out:out:s32:{size}", *more]
        self.result = self.program("tessel", "ptx", "run", "k.ptx", *launch, *arguments, status=status)
        return list(array.array("i", (self.folder / "out").read_bytes()))

    def check_plain_kernels(self):
        def steps(n):
            return 0 if n <= 1 else 1 + steps(3 * n + 1 if n % 2 else n // 2)

        self.assertEqual(self.launch("steps", 1, 64, range(1, 65), 64), [steps(n) for n in range(64, 0, -1)])
        self.assertEqual(self.result.stdout, "first 111 0.5\n")
        self.launch("racy", 1, 64, range(64), 64, status=1)
        lines = (KERNELS / "plain.cu").read_text().splitlines()
        line = next(i for i, text in enumerate(lines, 1) if "the race" in text)
        self.assertRegex(self.result.stderr, rf"(?s)data race.*plain.cu:{line}\b.*plain.cu:{line}\b")
        self.launch("skips", 1, 64, range(64), 64, status=1)
        self.assertIn("only part of the block's living threads", self.result.stderr)

    def test_nvcc(self):
        for flags in ["-lineinfo", "-arch=sm_75"], ["-G", "-arch=sm_90"]:
            self.compile("nvcc", "plain.cu", "-ptx", *flags)
            self.check_plain_kernels()

    def test_clang(self):
        device = ["--cuda-device-only", "--cuda-gpu-arch=sm_80", "-nogpuinc", "-nogpulib"]
        for level in "-O0", "-O2":
            self.compile("clang++-19", "plain.cu", *device, "--cuda-feature=+ptx78", "-S", "-gline-tables-only", level)
            self.check_plain_kernels()

    def test_idioms_get_no_report(self):
        values = range(1, 65)
        for flags in [], ["-lineinfo"], ["-G"]:
            self.compile("nvcc", "idioms.cu", "-ptx", "-arch=sm_90", *flags)
            for kernel in "padded", "large", "lone":
                self.assertEqual(self.launch(kernel, 1, 64, values, 768)[0] & 0xFF, 1)
            total = array.array("i", self.launch("adds_by_exchange", 2, 64, values, 2))
            self.assertEqual(struct.unpack("d", total), (2 * sum(values),))
            self.assertEqual(self.launch("counts_by_exchange", 2, 64, values, 1), [128])
            self.assertEqual(self.launch("returns_early", 1, 64, values, 64), [*range(40, 0, -1)] + [-1] * 24)
            for kernel, report in [
                ("forgets_member", "unwritten memory"),
                ("copies_too_many", "unwritten memory"),
                ("exchanges_stale_value", "data race"),
            ]:
                if kernel == "copies_too_many" and flags != ["-G"]:
                    continue  # An optimiser copies vectors, which count as written if a part is.
                self.launch(kernel, 1, 64, values, 768, status=1)
                self.assertIn(report, self.result.stderr)

    def test_cub_gets_no_report(self):
        self.compile("nvcc", "cub.cu", "-ptx", "-lineinfo", "-arch=sm_90")
        values = random.Random(1).choices(range(-9999, 9999), k=5000)
        tiles = [values[i : i + 512] for i in range(0, 5000, 512)]
        for kernels, work in [("radix_sort merge_sort", sorted), ("raking_scan warp_scan", itertools.accumulate)]:
            for kernel in kernels.split():
                with self.subTest(kernel):
                    expected = [value for tile in tiles for value in work(tile)]
                    self.assertEqual(self.launch(kernel, 10, 128, values, 5000, "s32:5000"), expected)
        for kernel in "raking_sum", "warp_sum":
            with self.subTest(kernel):
                self.assertEqual(self.launch(kernel, 10, 100, values, 1, "s32:957"), [sum(values[:957])])
        with self.subTest("histogram"):
            bins = [value % 256 for value in values[:384]]
            self.assertEqual(self.launch("histogram", 3, 128, values, 256, "s32:0"), list(map(bins.count, range(256))))
        prepare = ["--kernel", "prepare_look_back", "--grid", 1, "--block", 128, "out:room:u8:65536", "s32:5000"]
        self.program("tessel", "ptx", "run", "k.ptx", *prepare)
        sums = self.launch("look_back", 40, 128, values, 5000, "s32:5000", "in:room")
        self.assertEqual(sums, list(itertools.accumulate(values)))
