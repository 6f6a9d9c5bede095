#!/usr/bin/env python3
"""Plants one bug at a time in a copy of the compiler, and sees if the random kernels find it."""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tidy import ROOT, units_of


@dataclass(frozen=True)
class Bug:
    """A slip that a compiler writer could make, and a device whose code it reaches."""

    name: str
    device: str
    file: str
    right: str
    wrong: str

    def planted(self) -> str:
        text = (ROOT / "src" / self.file).read_text()
        if text.count(self.right) != 1:
            sys.exit(f"error: src/{self.file} must have this once, for `{self.name}`: {self.right}")
        return text.replace(self.right, self.wrong)


BUGS = [
    Bug("a signed operation turns unsigned if one operand is not negative", "emulator",
        "ir/simplify.cpp", "a->is_non_negative() && b->is_non_negative()", "a->is_non_negative()"),
    Bug("x + 0.0 is x, even for -0.0", "emulator",
        "ir/simplify.cpp", "Op::fadd && b->attribute == type.sign_bit()", "Op::fadd && value == 0"),
    Bug("the bound of an `or` is the `or` of its operands' bounds", "emulator",
        "ir/known_bits.cpp", "filled(of(0) | of(1))", "of(0) | of(1)"),
    Bug("a load in a loop misses a store of the iteration before", "emulator",
        "passes/forward_loads.cpp", "if (node.op == Op::loop) forget(node.body().summary);", ""),
    Bug("a load is hoisted from a loop that writes its memory", "emulator",
        "passes/hoist.cpp", "body.may_write(memory) || others_may_write", "others_may_write"),
    Bug("division by a constant takes a multiplier that is too short", "emulator",
        "lower/division.cpp", "* dividend->maximum >= scale", "* dividend->maximum >= 2 * scale"),
    Bug("a loop that is partly unrolled may run once too often", "emulator",
        "passes/unroll_partly.cpp", "strides(factor - 1)", "strides(factor - 2)"),
    Bug("a shift count in PTX is clamped, and not wrapped", "emulator",
        "targets/ptx/arithmetic.cpp", "if (count.maximum >= width)", "if (false)"),
    Bug("the result of a divergent branch counts as uniform", "cpu",
        "targets/llvm/shapes.cpp", "if (shapes_[source].is_uniform()) return;",
        "if (shapes_[source].is_uniform() || target->op != Op::loop) return;"),
    Bug("a 64-bit difference in a shader borrows from equal words", "webgpu",
        "lower/shader/pairs.cpp", "as_word(b_.binary(Op::ult, x.low, y.low))",
        "as_word(b_.binary(Op::ule, x.low, y.low))"),
]  # fmt: skip


def build_with(bug: Bug, build: Path, folder: Path) -> Path:
    """Links the conformance suite with an object that the linker takes before the library's."""
    unit = next(unit for unit in units_of(build) if unit.source == ROOT / "src" / bug.file)
    source, code, program = folder / "planted.cpp", folder / "planted.o", folder / "suite"
    source.write_text(bug.planted())
    words = [word for word in unit.command if word != str(unit.source)]
    subprocess.run([*words, "-w", source, "-o", code], cwd=unit.directory, check=True)
    steps = subprocess.check_output(["ninja", "-t", "commands", "-s", "bin/tessel-conformance"], cwd=build)
    link = steps.decode().replace("-o bin/tessel-conformance", shlex.join(["-o", str(program), str(code)]))
    subprocess.run(link, shell=True, cwd=build, check=True)
    return program


def first_failing_seed(program: Path, device: str, seeds: int) -> str | None:
    settings = {"TESSEL_RANDOM_FIRST_SEED": "0", "TESSEL_RANDOM_SEEDS": str(seeds)}
    run = subprocess.run(
        [program, "--gtest_fail_fast", f"--gtest_filter=*RandomKernels*/{device}_0"],
        env={**os.environ, **settings}, capture_output=True, text=True,
    )  # fmt: skip
    if "Running 0 tests" in run.stdout:
        sys.exit(f"error: this machine has no {device} device")
    if run.returncode == 0:
        return None
    seeds_named: list[str] = re.findall(r"TESSEL_RANDOM_FIRST_SEED=(\d+)", run.stdout)
    if run.returncode != 1 or not seeds_named:
        return "a crash"
    is_small = "FAILED  ] Conformance.RandomKernelsOfSmallIntegers" in run.stdout
    return seeds_named[-1] + (", of small integers" if is_small else "")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a folder in which tessel-conformance is built")
    parser.add_argument("--seeds", type=int, default=2000, help="the most that are tried for a bug")
    parser.add_argument("--check", action="store_true", help="only see that each can be planted")
    arguments = parser.parse_args()
    for bug in BUGS:
        bug.planted()
    if arguments.check:
        return 0

    for device in sorted({bug.device for bug in BUGS}):
        if first_failing_seed(arguments.build / "bin/tessel-conformance", device, arguments.seeds):
            sys.exit(f"error: the random kernels fail on {device} with no bug planted")

    print("| Bug | Device | First seed that fails |\n| --- | --- | --- |")
    found = 0
    for bug in BUGS:
        with tempfile.TemporaryDirectory() as folder:
            program = build_with(bug, arguments.build.resolve(), Path(folder))
            seed = first_failing_seed(program, bug.device, arguments.seeds)
        found += seed is not None
        print(f"| {bug.name} | {bug.device} | {seed or 'none'} |", flush=True)
    print(f"{found} of {len(BUGS)} were found")
    return 0 if found == len(BUGS) else 1


if __name__ == "__main__":
    sys.exit(main())
