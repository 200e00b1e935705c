PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
NATIVE := $(wildcard csrc/*.[ch] csrc/*/*.[ch]) csrc/build.py setup.py

.PHONY: demo test test-models test-integration test-slow lint test-arm test-x86 test-avx512 test-sanitizers clean

demo: $(VENV)/.package
	$(BIN)/armnn-py demo

test: $(VENV)/.tools
	$(BIN)/pytest -q -n auto -m "not slow and not shared"

# These read real models and pictures from a folder named shared beside the checkout.
test-models: $(VENV)/.tools
	$(BIN)/pytest -q -n auto -m "shared and not slow"

# OpenCL on whole models, Ray and the leak tests.
test-integration: $(VENV)/.dev
	$(BIN)/pytest -q -n auto -m slow -k "not thoroughly" tests/opencl tests/operators tests/inspection
	$(BIN)/pytest -q -m slow tests/runtime tests/serve

# Also models converted by TensorFlow, and weights from huggingface.co.
test-slow: $(VENV)/.dev
	$(BIN)/pytest -q -m slow

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

clean:
	rm -rf build $(VENV) backends/cpu/*.so *.egg-info

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.package: pyproject.toml $(NATIVE) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.tools: pyproject.toml $(NATIVE) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[test]"
	touch $@ $(VENV)/.package

$(VENV)/.dev: pyproject.toml $(NATIVE) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ $(VENV)/.tools $(VENV)/.package

# Other builds of the kernels, each a copy of the package in build/<name>/lib with warnings as errors.

build/aarch64/lib: COMPILER := aarch64-linux-gnu-gcc
build/x86_64/lib: COMPILER := x86_64-linux-gnu-gcc
build/clang/lib: COMPILER := clang
build/avx512/lib: COMPILER := clang
build/avx512/lib: FLAGS := -DANN_EMULATE_AVX512 -Itests/cpu
build/sanitized/lib: FLAGS := -fsanitize=address,undefined -fno-sanitize-recover=all

build/%/lib: $(VENV)/.tools FORCE
	CC="$(or $(COMPILER),$(CC))" CFLAGS="-Werror $(FLAGS)" \
		$(BIN)/python setup.py --quiet build --build-base build/$* --build-lib $@

build/%/root: $(VENV)/.tools
	PYTHON=$(BIN)/python .ci/foreign-root $* $@

FORCE:

# $(call kernel_tests,build name)
kernel_tests = -m pytest -q -p no:cacheprovider -o pythonpath="build/$1/lib ." tests/cpu
# $(call emulated,processor,qemu's model of it,instruction sets)
emulated = TESTED_ISAS="$3" PYTHONPATH=build/$1/root/site \
	qemu-$1 -L build/$1/root -cpu $2 build/$1/root/usr/bin/python3 $(call kernel_tests,$1)

test-arm: test-neon test-neon_dot test-neon_i8mm

neon_cpu := cortex-a53
neon_dot_cpu := cortex-a76
neon_i8mm_cpu := max

test-neon test-neon_dot test-neon_i8mm: test-%: build/aarch64/lib build/aarch64/root
	$(call emulated,aarch64,$($*_cpu),$*)

test-x86: build/x86_64/lib build/x86_64/root
	$(call emulated,x86_64,max,avx2)

test-avx512: build/avx512/lib
	TESTED_ISAS="avx512 avx512_vnni" $(BIN)/python $(call kernel_tests,avx512) -n auto

test-sanitizers: build/sanitized/lib
	LD_PRELOAD=$$($(CC) -print-file-name=libasan.so) ASAN_OPTIONS=detect_leaks=0 \
		$(BIN)/python $(call kernel_tests,sanitized) -n auto
	$(CC) -O1 -g -fsanitize=thread -Icsrc csrc/pool.c tests/cpu/pool_stress.c -o build/pool_stress
	setarch -R build/pool_stress
