// A file of nothing but float32 samples, any stretch of which a rank can read or write without touching the rest.
#pragma once
#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

struct raw_audio {
  static constexpr std::int64_t sample_bytes = sizeof(float);

  std::filesystem::path path;
  std::int64_t length = 0;

  static raw_audio open(const std::filesystem::path& path) {
    const raw_audio file{path};
    std::error_code error;
    const auto bytes = static_cast<std::int64_t>(file_size(path, error));
    if (error) throw file.problem("read", error.message());
    std::string magic(4, '\0');
    std::ifstream{path, std::ios::binary}.read(magic.data(), 4);
    if (magic == "RIFF" || magic == "RF64" || magic == "fLaC" || magic == "OggS" || bytes % sample_bytes != 0)
      throw file.problem("read", "it is not raw float32; convert it with `sox FILE -c 1 NAME.f32`");
    return {path, bytes / sample_bytes};
  }

  void create() const {
    if (!std::ofstream{path}) throw problem("write");
    std::error_code error;
    resize_file(path, length * sample_bytes, error);
    if (error) throw problem("write", error.message());
  }

  std::vector<float> read(std::int64_t start, std::int64_t count) const {
    std::vector<float> samples(count);
    std::ifstream file{path, std::ios::binary};
    if (!file.seekg(start * sample_bytes).read(reinterpret_cast<char*>(samples.data()), count * sample_bytes))
      throw file.eof() ? problem("read", "it has become shorter") : problem("read");
    const auto bad = std::find_if(samples.begin(), samples.end(), [](float x) { return !std::isfinite(x); });
    if (bad != samples.end())
      throw problem("use", "sample " + std::to_string(start + (bad - samples.begin())) + " is not finite");
    return samples;
  }

  void write(std::int64_t start, const std::vector<float>& samples) const {
    std::fstream file{path, std::ios::binary | std::ios::in | std::ios::out};
    file.seekp(start * sample_bytes);
    file.write(reinterpret_cast<const char*>(samples.data()), std::ssize(samples) * sample_bytes);
    file.close();
    if (!file) throw problem("write");
  }

 private:
  std::runtime_error problem(const std::string& verb,
                             const std::string& cause = std::generic_category().message(errno)) const {
    return std::runtime_error{"cannot " + verb + " " + path.string() + ": " + cause};
  }
};
