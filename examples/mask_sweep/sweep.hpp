// Times a spectral mask at several FFT lengths, on the GPU if there is one.
#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

struct sweep_settings {
  std::optional<std::int64_t> batch;  // the default depends on the executor
  std::int64_t length = 160000, samples = 15;
  bool cold_cache = false, host_only = false;
};

struct measurement {
  double seconds, spread, floor_seconds, bytes_per_second;
  std::int64_t launches;  // on a GPU: kernels and cuFFT calls
  bool by_cuda_events;
};

struct sweep_row {
  std::int64_t n_fft;
  measurement fixed, run_time;
};

struct sweep_result {
  std::string executor;
  bool is_gpu = false;
  std::int64_t batch = 0;
  std::vector<sweep_row> rows;
};

sweep_result sweep(const sweep_settings& settings);
