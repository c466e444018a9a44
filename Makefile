# A thin front to CMake. Each target installs the packages that it needs and does not find.
BUILD ?= build
JOBS ?= $(shell nproc)

EXECUTOR ?= host

# Users' paths stay text: make does not expand them, and recipes read them from the environment. So do sub-makes, which
# would expand what they got as a command line.
$(foreach path,INPUT OUTPUT CASES RESULTS JSON,$(eval override export $(path) := $$(value $(path))))
MAKEOVERRIDES =

# More options for CMake, and a command to put before each GPU test.
CMAKE_ARGS ?=
export LAUNCHER ?=

require = @cmake/require.sh compiler cmake $(1)
configure = @cmake -S . -B $(BUILD) --log-level=NOTICE -DPHASOR_REQUIRE_GPU=$(or $(1),OFF) \
  "-DPHASOR_GPU_LAUNCHER=$$LAUNCHER" $(CMAKE_ARGS) >/dev/null
build = @cmake --build $(BUILD) --parallel $(JOBS) --target $(1)
ctest = @ctest --test-dir $(BUILD) --parallel $(JOBS) --no-tests=error --output-on-failure
MAKEFLAGS += --no-print-directory

.PHONY: test demo demo-vocoder demo-stretch demo-train demo-field test-gpu conformance test-lengths test-compositions test-pytorch test-mpi
.PHONY: demo-sweep test-emulator test-examples test-slow test-all-emulated compile-gpu-tests check-package test-compilers lint format clean

test:
	$(call require,doctest dlpack)
	$(configure)
	$(call build,quick_tests)
	$(ctest) --label-exclude 'gpu|emulator|example|slow'
	@echo "Not run here: make test-gpu, make test-emulator, make test-examples and make test-slow."

test-emulator:
	$(call require,doctest)
	$(configure)
	$(call build,emulator_tests)
	$(ctest) --label-regex emulator

test-examples:
	$(call require,audio)
	$(configure)
	$(call build,example_tests)
	$(ctest) --label-regex example

test-slow:
	$(call require,doctest)
	$(configure)
	$(call build,slow_tests)
	$(ctest) --label-regex slow

demo:
	$(call require,audio)
	$(configure)
	$(call build,denoise)
	@$(BUILD)/examples/denoise $${INPUT:+--input "$$INPUT"} --output "$${OUTPUT:-$(BUILD)/denoised.wav}"

demo-vocoder:
	$(call require,audio)
	$(configure)
	$(call build,vocoder)
	@$(BUILD)/examples/vocoder $${INPUT:+--input "$$INPUT"} --output "$${OUTPUT:-$(BUILD)/vocoded.wav}"

demo-stretch:
	$(call require,audio)
	$(configure)
	$(call build,time_stretch)
	@$(BUILD)/examples/time_stretch $${INPUT:+--input "$$INPUT"} --output "$${OUTPUT:-$(BUILD)/stretched.wav}"

demo-train:
	$(call require,audio)
	$(configure)
	$(call build,train_mask)
	@$(BUILD)/examples/train_mask $${INPUT:+--input "$$INPUT"} --output "$${OUTPUT:-$(BUILD)/trained.wav}"

demo-field:
	$(call require,audio)
	$(configure)
	$(call build,neural_field)
	@$(BUILD)/examples/neural_field --output $(BUILD)/field.png

demo-sweep:
	$(call require,audio)
	$(configure)
	$(call build,mask_sweep)
	@$(BUILD)/examples/mask_sweep $(ARGS)

test-gpu:
	$(call require,nvcc doctest)
	$(call configure,ON)
	$(call build,gpu_tests)
	$(ctest) --label-regex gpu

compile-gpu-tests:
	$(call require,nvcc doctest)
	$(configure)
	$(call build,gpu_tests)

include bench/targets.mk

# In a build of its own, since it has more kernels than the tests need.
conformance: override BUILD := $(BUILD)/every_length
conformance:
	$(if $(filter $(EXECUTOR),host emulated cuda),,$(error EXECUTOR must be host, emulated or cuda))
	$(call require,$(if $(filter cuda,$(EXECUTOR)),nvcc))
	$(configure) -DPHASOR_CONFORMANCE_EVERY_LENGTH=ON
	$(call build,conformance_$(EXECUTOR))
	@$(BUILD)/tests/conformance/conformance_$(EXECUTOR) "$${CASES:-tests/conformance/cases}" \
	  "$${RESULTS:-$(BUILD)/conformance_results}"

test-all-emulated:
	$(call require,doctest)
	$(configure)
	$(call build,every_case_emulated)

test-lengths:
	$(call require,doctest)
	$(configure)
	$(call build,every_length)

test-compositions:
	$(call require,doctest)
	$(configure)
	$(call build,more_compositions more_gradients)

test-pytorch:
	$(call require)
	examples/pytorch/test.sh $(BUILD)/pytorch

test-mpi:
	$(call require,mpi)
	examples/mpi/test.sh $(BUILD)/mpi

check-package:
	$(call require,git dlpack libclang)
	@tests/package/layers.sh
	@tests/package/public_names.py
	@tests/package/headers.sh $(JOBS)
	@$(CXX) -std=c++20 -Iinclude -fsyntax-only tests/package/shared_memory.cpp && echo "shared memory: as documented"
	@tests/package/consume.sh $(JOBS)

test-compilers:
	$(call require,clang)
	@tests/package/compilers.sh $(JOBS) $(NVCC)

lint:
	$(call require,git doctest audio dlpack linters)
	@cmake/lint.sh $(BUILD) $(JOBS) $(FILES)

format:
	$(call require,linters)
	git ls-files '*.hpp' '*.cpp' '*.cu' '*.cuh' | xargs clang-format-19 -i

clean:
	rm -rf $(BUILD)
