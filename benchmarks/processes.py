"""What a new process needs to give a model's first result."""

import os
import subprocess
import sys

MODULES = {"armnn_py": "armnn_py", "LiteRT": "ai_edge_litert.interpreter"}

_FIRST_RESULT = """
import sys, numpy
from {module} import Interpreter
interpreter = Interpreter(sys.argv[1], num_threads=int(sys.argv[2]))
interpreter.allocate_tensors()
for tensor in interpreter.get_input_details():
    interpreter.set_tensor(tensor["index"], numpy.ones(tensor["shape"], tensor["dtype"]))
interpreter.invoke()
[interpreter.get_tensor(tensor["index"]) for tensor in interpreter.get_output_details()]
"""
# getrusage would count the parent's memory too.
_PEAK = """
print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
"""


def python(*arguments):
    """With cached bytecode, as an installed package has."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=environment, capture_output=True, check=True).stdout


def first_result(engine, path, threads, epilogue=""):
    return python("-c", _FIRST_RESULT.format(module=MODULES[engine]) + epilogue, path, threads)


def peak_memory(engine, path, threads):
    """The whole process's resident bytes. Linux only."""
    return 1024 * int(first_result(engine, path, threads, _PEAK))
