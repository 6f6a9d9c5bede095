import json
import os
import shutil
import unittest

from program_case import ProgramCase


class CommandLine(ProgramCase):
    def test_version(self):
        self.assertRegex(self.program("tessel", "--version").stdout, r"^tessel \d+\.\d+\.\d+\n$")

    def test_help_lists_the_commands(self):
        self.assertIn("devices", self.program("tessel", "--help").stdout)

    def test_text_and_json_name_the_same_devices(self):
        devices = json.loads(self.program("tessel", "devices", "--json").stdout)
        text = self.program("tessel", "devices").stdout
        self.assertTrue(devices)
        for device in devices:
            self.assertIn(f"{device['name']}  {device['description']}\n", text)
            self.assertGreaterEqual(device["features"]["warp_size"], 4)
            self.assertGreater(device["features"]["memory_bytes"], 0)

    def test_a_missing_vulkan_driver_is_named(self):
        none = str(self.folder / "none.json")
        environment = {**os.environ, "VK_ICD_FILENAMES": none, "VK_DRIVER_FILES": none}
        self.assertNotIn("vulkan", self.program("tessel", "devices", env=environment).stdout)
        environment["TESSEL_DEVICE"] = "vulkan"
        result = self.program("tessel-demo", "picture.png", status=1, env=environment)
        if "knows no such kind" in result.stderr:
            self.skipTest("this build has no Vulkan")
        self.assertRegex(result.stderr, "no Vulkan (driver|loader) was found")

    def library_kernels(self):
        return [line.split()[0] for line in self.program("tessel", "emit").stdout.splitlines()]

    def test_each_kernel_of_the_library_gives_ptx_that_passes_the_checker(self):
        self.assertLessEqual({"matmul", "attention", "sort", "gemv_q4_k"}, {*self.library_kernels()})
        for name in self.library_kernels():
            with self.subTest(name):
                code = self.program("tessel", "emit", name, "--target", "ptx").stdout
                (self.folder / "kernel.ptx").write_text(code)
                self.program("tessel", "ptx", "check", "kernel.ptx")

    def test_each_kernel_of_the_library_fits_the_least_that_a_shader_is_offered(self):
        for name in self.library_kernels():
            with self.subTest(name):
                code = self.program("tessel", "emit", name, "--target", "wgsl").stdout
                self.assertIn("@compute", code)

    def test_a_product_takes_the_instructions_of_its_target(self):
        for arguments, expected in {
            "ptx --sm 75": ["mma.sync", "ldmatrix"],
            "ptx --sm 80": ["mma.sync", "ldmatrix", "cp.async"],
            "ptx --sm 90": ["wgmma.mma_async", "cp.async.bulk.tensor", "setmaxnreg"],
            "asm --isa avx2": ["vfmadd", "ymm"],
            "wgsl": ["var<workgroup>"],
            "msl": ["simdgroup_half8x8", "simdgroup_multiply_accumulate"],
            "hip --warp 32": ["hip_runtime.h", "__shared__"],
            "cuda": ["cvt.f32.f16", "__syncthreads"],
        }.items():
            code = self.program("tessel", "emit", "matmul_f16", "--target", *arguments.split()).stdout
            for text in expected:
                with self.subTest(arguments):
                    self.assertIn(text, code)

    @unittest.skipUnless(shutil.which("ptxas"), "ptxas is not on the PATH")
    def test_older_gpus_can_assemble_the_kernels_that_use_matrices(self):
        for name in ["matmul_f16", "matmul_i8", "attention", "gemm_q4_0"]:
            for sm in [75, 80]:
                with self.subTest(name=name, sm=sm):
                    code = self.program("tessel", "emit", name, "--target", "ptx", "--sm", sm).stdout
                    self.command("ptxas", f"-arch=sm_{sm}", "-O1", "-o", "k.cubin", "-", input=code)

    def test_wrong_usage_names_the_mistake(self):
        mistakes = [([], "subcommand"), (["device"], "device"), (["devices", "--xml"], "--xml")]
        mistakes += [(["emit", "gemm"], "gemm"), (["emit", "sum", "--target", "c"], "--target")]
        mistakes += [(["emit", "sum", "--target", "ptx", "--sm", "70"], "--sm.*75")]
        for arguments, named in mistakes:
            with self.subTest(arguments):
                result = self.program("tessel", *arguments, status=2)
                self.assertRegex(result.stderr, f"^tessel: error: .*{named}")
                self.assertEqual(result.stdout, "")

    def test_output_that_is_lost_is_a_failure(self):
        with open("/dev/full", "w") as full:
            result = self.program("tessel", "devices", status=1, stdout=full)
        self.assertIn("cannot write to standard output", result.stderr)
