"""Only the native build is described here; everything else is in pyproject.toml."""

import runpy

from setuptools import setup

native = runpy.run_path("csrc/build.py")
setup(
    ext_modules=[native["EXTENSION"]],
    cmdclass={"build_ext": native["BuildKernels"]},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
