# A thin front to CMake. Each target installs the packages that it needs and does not find.
BUILD ?= build
JOBS ?= $(shell nproc)

CASES ?= tests/conformance/cases
RESULTS ?= $(BUILD)/conformance_results
EXECUTOR ?= host

require = @cmake/require.sh compiler cmake $(1)
configure = @cmake -S . -B $(BUILD) --log-level=NOTICE -DPHASOR_REQUIRE_GPU=$(or $(1),OFF) >/dev/null
build = @cmake --build $(BUILD) --parallel $(JOBS) --target $(1)
MAKEFLAGS += --no-print-directory

.PHONY: test demo demo-vocoder demo-field test-gpu conformance test-lengths test-compositions test-pytorch test-mpi
.PHONY: check-package test-compilers lint format clean

test:
	$(call require,doctest audio dlpack)
	$(configure)
	$(call build,all)
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure

demo:
	$(call require,doctest audio)
	$(configure)
	$(call build,denoise)
	@$(BUILD)/examples/denoise $(if $(INPUT),--input "$(INPUT)") --output "$(or $(OUTPUT),$(BUILD)/denoised.wav)"

demo-vocoder:
	$(call require,doctest audio)
	$(configure)
	$(call build,vocoder)
	@$(BUILD)/examples/vocoder $(if $(INPUT),--input "$(INPUT)") --output "$(or $(OUTPUT),$(BUILD)/vocoded.wav)"

demo-field:
	$(call require,doctest audio)
	$(configure)
	$(call build,neural_field)
	@$(BUILD)/examples/neural_field --output $(BUILD)/field.png

test-gpu:
	$(call require,nvcc doctest)
	$(call configure,ON)
	$(call build,gpu_tests)
	ctest --test-dir $(BUILD) --label-regex gpu --output-on-failure

include bench/targets.mk

# In a build of its own, since it has more kernels than the tests need.
conformance: override BUILD := $(BUILD)/every_length
conformance:
	$(if $(filter $(EXECUTOR),host emulated cuda),,$(error EXECUTOR must be host, emulated or cuda))
	$(call require,doctest $(if $(filter cuda,$(EXECUTOR)),nvcc))
	$(configure) -DPHASOR_CONFORMANCE_EVERY_LENGTH=ON
	$(call build,conformance_$(EXECUTOR))
	@$(BUILD)/tests/conformance/conformance_$(EXECUTOR) "$(CASES)" "$(RESULTS)"

test-lengths:
	$(call require,doctest)
	$(configure)
	$(call build,every_length)

test-compositions:
	$(call require,doctest)
	$(configure)
	$(call build,more_compositions)

test-pytorch:
	$(call require)
	examples/pytorch/test.sh $(BUILD)/pytorch

test-mpi:
	$(call require,mpi)
	examples/mpi/test.sh $(BUILD)/mpi

check-package:
	$(call require,git)
	@tests/package/layers.sh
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
