"""Builds the native module: cffi's bindings, the executor, and every kernel for each instruction set.

CC, CFLAGS and LDFLAGS are honoured, so a cross compiler or a sanitizer needs nothing more.
"""

from __future__ import annotations

import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cffi
from setuptools import Extension
from setuptools.command.build_ext import build_ext
from setuptools.errors import PlatformError

MODULE = "armnn_py.backends.cpu._native"
SOURCES = Path("csrc")
INTERFACE = [SOURCES / "program.h", SOURCES / "parameters.h", *sorted(SOURCES.glob("parameters/*.h"))]

# Contraction would change quantized results; kernels that want a fused multiply-add ask for one.
# Integer sums wrap around on the way to a total that fits.
FLAGS = [
    "-std=gnu11",
    "-O2",
    "-g0",
    "-ffp-contract=off",
    "-fwrapv",
    "-fno-math-errno",
    "-fno-strict-aliasing",
]
FLAGS += ["-fvisibility=hidden", "-Wall", "-Wextra", "-Wno-psabi", "-pthread"]
# The first scheduling pass hoists a tile's loads until its sums spill.
GCC_FLAGS = ["-fno-schedule-insns"]
# NEON's 5 x 5 depthwise strip is past the usual limit.
CLANG_FLAGS = ["-mllvm", "-pragma-unroll-threshold=65536"]

AVX2 = ["-mavx2", "-mfma", "-mf16c", "-mbmi2"]
AVX512 = [*AVX2, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl"]
INSTRUCTION_SETS = {
    "x86_64": {"avx2": AVX2, "avx512": AVX512, "avx512_vnni": [*AVX512, "-mavx512vnni", "-mavx512bf16"]},
    "aarch64": {
        "neon": [],
        "neon_dot": ["-march=armv8.2-a+fp16+dotprod"],
        "neon_i8mm": ["-march=armv8.2-a+fp16+dotprod+i8mm"],
    },
}

EXTENSION = Extension(
    MODULE,
    sources=[str(path) for path in sorted(SOURCES.glob("*.c"))],
    depends=[str(path) for path in sorted(SOURCES.rglob("*.[ch]"))],
    include_dirs=[str(SOURCES)],
    libraries=["m"],
    extra_compile_args=[flag for flag in FLAGS if flag != "-fvisibility=hidden"],
    extra_link_args=["-pthread"],
    py_limited_api=True,
)


def instruction_sets_of(compiler: list[str]) -> dict[str, list[str]]:
    """All the flags for each instruction set of the processor that this command compiles for."""
    try:
        macros = subprocess.check_output([*compiler, "-E", "-dM", "-xc", os.devnull], text=True).split()
    except (OSError, subprocess.CalledProcessError) as error:
        raise PlatformError(
            f"armnn_py needs a C compiler (GCC 11 or later, or Clang) to build its kernels, and "
            f"{compiler[0]!r} did not run. Install one, such as Debian's build-essential, or set CC."
        ) from error
    found = next((sets for name, sets in INSTRUCTION_SETS.items() if f"__{name}__" in macros), {})
    if "ANN_EMULATE_AVX512" in macros:
        found = dict.fromkeys(found, AVX2)
    common = [*FLAGS, *(CLANG_FLAGS if "__clang__" in macros else GCC_FLAGS)]
    if "__SANITIZE_ADDRESS__" in macros:  # Optimizing the instrumented, unrolled kernels takes many minutes.
        common = [*common, "-O1", "-fno-sanitize-address-use-after-scope"]
    return {
        isa: [*common, *flags, f"-DISA={isa}", f'-DISA_HEADER="isa/{isa}.h"']
        for isa, flags in (found | {"portable": []}).items()
    }


class BuildKernels(build_ext):
    def build_extension(self, extension: Extension) -> None:
        folder = Path(self.build_temp)
        folder.mkdir(parents=True, exist_ok=True)
        instruction_sets = instruction_sets_of(self.compiler.compiler_so)
        jobs = [
            (source, *isa)
            for source in sorted(SOURCES.glob("kernels/*.c"))
            for isa in instruction_sets.items()
        ]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            extension.extra_objects = list(pool.map(lambda job: self._compile(*job), jobs))
        extension.sources = [*extension.sources, _write_bindings(folder)]
        super().build_extension(extension)

    def _compile(self, source: Path, isa: str, flags: list[str]) -> str:
        folder = Path(self.build_temp, isa)
        (built,) = self.compiler.compile(
            [str(source)], str(folder), include_dirs=[str(SOURCES)], extra_postargs=flags
        )
        return str(built)


def _write_bindings(folder: Path) -> str:
    builder = cffi.FFI()
    for header in INTERFACE:
        builder.cdef(re.sub(r"(?m)^#.*", "", header.read_text()))
    includes = "".join(f'#include "{header.relative_to(SOURCES).as_posix()}"\n' for header in INTERFACE)
    builder.set_source(MODULE, includes)
    path = str(folder / "bindings.c")
    builder.emit_c_code(path)
    return path
