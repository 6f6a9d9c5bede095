"""Compares `tessel ptx check` with ptxas over generated instructions, declarations and calls.

Fails if Tessel refuses one that ptxas accepts, or less than 95% of those that ptxas refuses.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from declarations import HEADER, Modules
from forms import REGISTER_TYPES, Case, Generator

# Tessel stops at 100 errors.
BATCH = 90
REQUIRED_SHARE = 0.95
CRASHED = "ptxas failed without naming a line"


def preamble(case: Case) -> str:
    has_b128 = case.version >= 83 and int(case.target.rstrip("af")) >= 70
    types = REGISTER_TYPES + ["b128"] * has_b128
    if case.version < 42 or int(case.target.rstrip("af")) < 53:
        types.remove("f16x2")
    return (
        f".version {case.version // 10}.{case.version % 10}\n.target sm_{case.target}\n"
        ".address_size 64\n.global .align 16 .b8 in_global[256];\n"
        ".shared .align 16 .b8 in_shared[256];\n.visible .entry k() {\n"
        + "".join(f".reg .{name} %{name}_<8>;\n" for name in types)
        + "here:\n"
        + ("list: .branchtargets here;\n" if case.version >= 60 and case.target != "20" else "")
    )


def refusals(command: list[str], pattern: str, cases: list[Case]) -> dict[Case, str]:
    """The first error for each case that a program refuses.

    An error can hide others, so the program runs again on the rest until it accepts them all.
    """
    if not cases:
        return {}
    head = preamble(cases[0])
    with tempfile.NamedTemporaryFile("w", suffix=".ptx") as file:
        file.write(head + "".join(case.text() + "\n" for case in cases) + "}\n")
        file.flush()
        result = subprocess.run([*command, file.name], capture_output=True, text=True, check=False)
    if result.returncode == 0:
        return {}
    found: dict[Case, str] = {}
    for line, message in re.findall(pattern, result.stderr):
        index = int(line) - head.count("\n") - 1
        if index < 0:
            raise RuntimeError(f"{command[0]} refuses the preamble:\n{head}{result.stderr}")
        if index < len(cases):
            found.setdefault(cases[index], message)
    if found:
        return found | refusals(command, pattern, [case for case in cases if case not in found])
    if len(cases) == 1:
        return {cases[0]: CRASHED}
    half = len(cases) // 2
    return refusals(command, pattern, cases[:half]) | refusals(command, pattern, cases[half:])


class Judges:
    def __init__(self, tessel: str, ptxas: str) -> None:
        self.tessel_path = tessel
        self.ptxas_path = ptxas

    def tessel(self, cases: list[Case]) -> dict[Case, str]:
        return refusals([self.tessel_path, "ptx", "check"], r":(\d+):\d+: error: (.*)", cases)

    def ptxas(self, cases: list[Case]) -> dict[Case, str]:
        target = cases[0].target
        architecture = target if int(target.rstrip("af")) >= 75 else "75"
        command = [self.ptxas_path, f"-arch=compute_{architecture}", "-o", "/dev/null"]
        return refusals(command, r"ptx, line (\d+); (?:error|fatal) *: (.*)", cases)

    def both(self, cases: list[Case]) -> tuple[dict[Case, str], dict[Case, str]]:
        ours, theirs = self.tessel(cases), self.ptxas(cases)
        # Some errors of ptxas come from two instructions together, so a miss is tried alone.
        for case in [case for case in theirs if case not in ours]:
            if not self.ptxas([case]):
                del theirs[case]
        return ours, theirs


def module_refusal(command: list[str], module: str) -> str | None:
    with tempfile.NamedTemporaryFile("w", suffix=".ptx") as file:
        file.write(f"{HEADER}{module}\n")
        file.flush()
        result = subprocess.run([*command, file.name], capture_output=True, check=False)
    return result.stderr.decode(errors="replace").split("\n")[0] if result.returncode else None


def batches(cases: list[Case]) -> list[list[Case]]:
    groups: dict[tuple[int, str], list[Case]] = defaultdict(list)
    for case in cases:
        groups[case.version, case.target].append(case)
    return [group[i : i + BATCH] for group in groups.values() for i in range(0, len(group), BATCH)]


def agree(what: str, count: int, ours: dict[str, str], theirs: dict[str, str], lists: bool) -> bool:
    """Prints how the refusals of the two programs compare."""
    wrongly_refused = {case: why for case, why in ours.items() if case not in theirs}
    missed = {case: why for case, why in theirs.items() if case not in ours}
    for label, found in (("refused", wrongly_refused), ("missed", missed)) if lists else ():
        for case, why in sorted(found.items()):
            print(label, case.replace("\n", " "), why, sep="\t")
    share = 1 - len(missed) / max(len(theirs), 1)
    accepted = count - len(theirs)
    print(f"ptxas accepts {accepted} {what}, of which Tessel refuses {len(wrongly_refused)}")
    print(f"ptxas refuses {len(theirs)} {what}, of which Tessel refuses {share:.2%}")
    return not wrongly_refused and share >= REQUIRED_SHARE


def agree_on_instructions(judges: Judges, cases: list[Case], lists: bool) -> bool:
    refused: tuple[dict[str, str], dict[str, str]] = {}, {}
    with ThreadPoolExecutor() as pool:
        for verdicts in pool.map(judges.both, batches(cases)):
            for found, more in zip(refused, verdicts):
                for case, why in more.items():
                    found[f"{case.text()}\t{case.mutation}\t{case.version}\t{case.target}"] = why
    return agree("instructions", len(cases), *refused, lists)


def agree_on_modules(judges: Judges, modules: list[str], lists: bool) -> bool:
    def refused_by(*command: str) -> dict[str, str]:
        with ThreadPoolExecutor() as pool:
            reasons = pool.map(lambda module: module_refusal(list(command), module), modules)
        return {module: why for module, why in zip(modules, reasons) if why is not None}

    ours = refused_by(judges.tessel_path, "ptx", "check")
    theirs = refused_by(judges.ptxas_path, "-arch=compute_90", "-o", "/dev/null")
    return agree("modules", len(modules), ours, theirs, lists)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tessel", default="build/bin/tessel")
    parser.add_argument("--ptxas", default="ptxas")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=20000, help="of instructions")
    parser.add_argument("--modules", type=int, default=2000, help="of declarations and calls")
    parser.add_argument("--list", action="store_true", help="print each disagreement")
    options = parser.parse_args()

    judges = Judges(options.tessel, options.ptxas)
    results = [
        agree_on_instructions(judges, Generator(options.seed).cases(options.count), options.list),
        agree_on_modules(judges, Modules(options.seed).modules(options.modules), options.list),
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
