// Prints a table of a spectral mask's times, fused and through cuFFT. The mask and its timing are in sweep.cpp.
#include <CLI/CLI.hpp>
#include <cstdio>

#include "common/command_line.hpp"
#include "sweep.hpp"

namespace {

void print_cells(const measurement& taken) {
  std::printf(" %11.1f %6.1f%% %8lld", 1e6 * taken.seconds, 100 * taken.spread, static_cast<long long>(taken.launches));
}

void run(const sweep_settings& settings) {
  const sweep_result result = sweep(settings);
  std::printf("Signals:  %lld of %lld samples, with a hop of n_fft / 4\n", static_cast<long long>(result.batch),
              static_cast<long long>(settings.length));
  std::printf("Timed on: %s, by %s, with a %s cache\n\n", result.executor.c_str(),
              result.rows.front().fixed.by_cuda_events ? "CUDA events" : "the host's clock",
              settings.cold_cache ? "cold" : "warm");
  std::printf("%5s %11s %7s %8s %11s %7s %8s %9s %9s %8s\n", "n_fft", result.is_gpu ? "fused us" : "fixed us", "spread",
              "launches", result.is_gpu ? "cuFFT us" : "run-time us", "spread", "launches", "speed-up", "floor us",
              "GB/s");
  for (const auto& [n_fft, fixed, run_time] : result.rows) {
    std::printf("%5lld", static_cast<long long>(n_fft));
    print_cells(fixed);
    print_cells(run_time);
    std::printf(" %9.2f %9.1f %8.2f\n", run_time.seconds / fixed.seconds, 1e6 * fixed.floor_seconds,
                fixed.bytes_per_second / 1e9);
  }
  if (!result.is_gpu) std::puts("\nThe host has one FFT for both kinds of length. The launches are those of a GPU.");
}

void describe(CLI::App& app, sweep_settings& chosen) {
  app.add_option("--batch", chosen.batch, "Signals; by default 256 on a GPU and 8 on the host")
      ->check(CLI::Range(1, 1000000).description("1 to 1000000"));
  app.add_option("--length", chosen.length, "Samples in each signal")
      ->check(CLI::Range(1024, 1000000000).description("1024 or more"))
      ->capture_default_str();
  app.add_option("--samples", chosen.samples, "Timings to take the median of")->capture_default_str();
  app.add_flag("--cold-cache", chosen.cold_cache, "Flush the cache before each call");
  app.add_flag("--host", chosen.host_only, "Use the CPU even if there is a GPU");
}

}  // namespace

int main(int argc, char** argv) {
  return run_command("mask_sweep", "Times a spectral mask at several FFT lengths, fused and through cuFFT.", argc, argv,
                     describe, run);
}
