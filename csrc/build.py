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

AVX2 = ["-mavx2", "-mfma", "-mf16c", "-mbmi2"]
AVX512 = [*AVX2, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl"]
INSTRUCTION_SETS = {
    "x86_64": {"avx2": AVX2, "avx512": AVX512, "avx512_vnni": [*AVX512, "-mavx512vnni"]},
    "aarch64": {
        "neon": [],
        "neon_dot": ["-march=armv8.2-a+dotprod"],
        "neon_i8mm": ["-march=armv8.2-a+dotprod+i8mm"],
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


class BuildKernels(build_ext):
    def build_extension(self, extension: Extension) -> None:
        folder = Path(self.build_temp)
        folder.mkdir(parents=True, exist_ok=True)
        instruction_sets = INSTRUCTION_SETS.get(self._architecture(), {}) | {"portable": []}
        if "-DANN_EMULATE_AVX512" in self.compiler.compiler_so:
            instruction_sets |= {"avx512": AVX2, "avx512_vnni": AVX2}
        jobs = [
            (source, *isa)
            for source in sorted(SOURCES.glob("kernels/*.c"))
            for isa in instruction_sets.items()
        ]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            extension.extra_objects = list(pool.map(lambda job: self._compile(*job), jobs))
        extension.sources = [*extension.sources, _write_bindings(folder)]
        super().build_extension(extension)

    def _architecture(self) -> str:
        command = self.compiler.compiler_so
        try:
            macros = subprocess.check_output([*command, "-E", "-dM", "-xc", os.devnull], text=True)
        except (OSError, subprocess.CalledProcessError) as error:
            raise PlatformError(
                f"armnn_py needs a C compiler (GCC 10 or later, or Clang) to build its kernels, and "
                f"{command[0]!r} did not run. Install one, such as Debian's build-essential, or set CC."
            ) from error
        return next((name for name in INSTRUCTION_SETS if f"#define __{name}__ " in macros), "other")

    def _compile(self, source: Path, isa: str, flags: list[str]) -> str:
        defines = [f"-DISA={isa}", f'-DISA_HEADER="isa/{isa}.h"']
        folder = Path(self.build_temp, isa)
        (built,) = self.compiler.compile(
            [str(source)], str(folder), include_dirs=[str(SOURCES)], extra_postargs=FLAGS + flags + defines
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
