# A thin front to CMake. Each target installs the packages that it needs and does not find.
BUILD ?= build
JOBS ?= $(shell nproc)

CASES ?= tests/conformance/cases
RESULTS ?= $(BUILD)/conformance_results
EXECUTOR ?= host
OUTPUT ?= $(BUILD)/denoised.wav

require = @cmake/require.sh compiler cmake $(1)
configure = @cmake -S . -B $(BUILD) --log-level=NOTICE -DPHASOR_REQUIRE_GPU=$(or $(1),OFF) >/dev/null
build = @cmake --build $(BUILD) --parallel $(JOBS) --target $(1)
MAKEFLAGS += --no-print-directory

.PHONY: test demo demo-field test-gpu bench conformance test-lengths test-compositions lint format clean

test:
	$(call require,doctest audio)
	$(configure)
	$(call build,all)
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure

demo:
	$(call require,doctest audio)
	$(configure)
	$(call build,denoise)
	@$(BUILD)/examples/denoise $(if $(INPUT),--input "$(INPUT)") --output "$(OUTPUT)"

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

bench:
	$(call require,nvcc doctest)
	$(configure)
	$(call build,benchmark)
	@$(BUILD)/bench/benchmark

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

lint:
	$(call require,doctest audio linters)
	$(configure)
	@cmake/lint.sh $(BUILD) $(JOBS)

format:
	$(call require,linters)
	git ls-files '*.hpp' '*.cpp' '*.cu' | xargs clang-format-19 -i

clean:
	rm -rf $(BUILD)
