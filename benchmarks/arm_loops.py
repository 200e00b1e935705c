"""Models the matrix product's inner loops on Arm cores with llvm-mca. No figure here is measured.

A loop's share is the cycles that its multiplications take alone, over the cycles that all of it takes.
"""

from __future__ import annotations

import argparse
import re
import runpy
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CORES = {
    "cortex-a53": ["neon"],
    "cortex-a55": ["neon_dot"],
    "cortex-a76": ["neon_dot"],
    "neoverse-n1": ["neon_dot"],
    "neoverse-v1": ["neon_dot", "neon_i8mm"],
    "neoverse-v2": ["neon_dot", "neon_i8mm"],
}
ARITHMETICS = {"neon": ["f32", "q8"], "neon_dot": ["f32", "half", "q8"], "neon_i8mm": ["q8"]}
MULTIPLY = re.compile(r"\s(fmla|sdot|smmla|smlal2?)\s")
SPILL = re.compile(r"\s(ldr|str|ldp|stp)\s+[qd]\d+.*\[sp")


def inner_loop(compiler: str, isa: str, arithmetic: str) -> list[str]:
    """The innermost loop of the widest tile that multiplies most."""
    flags = runpy.run_path(str(ROOT / "csrc/build.py"))["instruction_sets_of"](compiler.split())[isa]
    command = [*compiler.split(), *flags, "-Icsrc", "-S", "-o-", f"csrc/kernels/weighted_{arithmetic}.c"]
    function = (
        subprocess.check_output(command, cwd=ROOT, text=True).split("matrix_panel_4:")[1].split(".size")[0]
    )
    loops = [
        body for _, body in re.findall(r"(?m)^(\.L\w+):.*\n((?:[ \t#/].*\n)*?\s+[bc]\S*\s.*\1)$", function)
    ]
    body = max(loops, key=lambda loop: len(MULTIPLY.findall(loop)))
    return [line for line in body.splitlines() if not line.strip().startswith((".", "/", "#"))]


def cycles(mca: str, core: str, lines: list[str]) -> int:
    command = [mca, "-mtriple=aarch64", f"-mcpu={core}", "-mattr=+i8mm", "-iterations=200"]
    report = subprocess.run(
        command, input="\n".join(lines), capture_output=True, text=True, check=True
    ).stdout
    return int(report.split("Total Cycles:")[1].split()[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compiler", default="aarch64-linux-gnu-gcc")
    parser.add_argument("--mca", default="llvm-mca")
    options = parser.parse_args()
    loops = {
        (isa, name): inner_loop(options.compiler, isa, name)
        for isa, names in ARITHMETICS.items()
        for name in names
    }

    print(f"| Kernel | Multiplies | Other instructions | Spills | {' | '.join(CORES)} |")
    print("|---" * (4 + len(CORES)) + "|")
    for (isa, arithmetic), loop in loops.items():
        multiplies = list(filter(MULTIPLY.search, loop))
        shares = [
            f"{cycles(options.mca, core, multiplies) / cycles(options.mca, core, loop):.0%}"
            if isa in isas
            else ""
            for core, isas in CORES.items()
        ]
        counts = len(multiplies), len(loop) - len(multiplies), sum(bool(SPILL.search(line)) for line in loop)
        print(f"| {isa} {arithmetic} | {' | '.join(map(str, [*counts, *shares]))} |")


if __name__ == "__main__":
    main()
