# The benchmarks. docs/performance.md says what ARGS may hold.
PYTHON ?= python3

bench_run = @$(PYTHON) bench/run.py $(BUILD)/bench/$(1) $${JSON:+--json="$$JSON"} $(ARGS)

.PHONY: gpu-report bench bench-host bench-overhead accuracy accuracy-host check-bench

# It installs nothing. Its other variables reach it through the environment.
gpu-report:
	@BUILD="$(BUILD)" JOBS="$(JOBS)" bench/gpu_report/report.sh

bench:
	$(call require,nvcc)
	$(configure)
	$(call build,bench_cuda)
	$(call bench_run,bench_cuda)

bench-host:
	$(call require)
	$(configure)
	$(call build,bench_host)
	$(call bench_run,bench_host)

bench-overhead:
	$(call require)
	$(configure)
	$(call build,bench_overhead)
	@$(BUILD)/bench/bench_overhead

accuracy:
	$(call require,nvcc)
	$(configure)
	$(call build,accuracy_cuda)
	@$(BUILD)/bench/accuracy_cuda

accuracy-host:
	$(call require)
	$(configure)
	$(call build,accuracy_host)
	@$(BUILD)/bench/accuracy_host

check-bench:
	$(call require)
	$(configure)
	$(call build,bench_guards)
	ctest --test-dir $(BUILD) --build-config guard --label-regex guard --no-tests=error --output-on-failure
