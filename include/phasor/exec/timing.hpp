// The result of `benchmark`, and how it is written as text and as JSON.
#pragma once
#include <charconv>
#include <phasor/plan/schedule.hpp>
#include <string_view>

namespace phasor {

/// What `benchmark` measured. Every time is for one call. Fields are only ever appended.
struct timing {
  index_t samples = 0;           ///< The number of timings taken.
  index_t calls_per_sample = 0;  ///< The calls that ran back to back in each timing.
  double median_seconds = 0;     ///< The median of the samples.
  double least_seconds = 0;      ///< The fastest sample.
  double spread = 0;             ///< The interquartile range of the samples, divided by their median.
  std::size_t bytes = 0;         ///< The bytes read plus the bytes written by one call; 0 if they are not known.
  double floor_seconds = 0;      ///< The time of a plain copy with as much memory traffic; 0 if `bytes` is 0.
  bool cold_cache = false;       ///< Whether the cache was flushed before each call.
  bool cuda_events = false;      ///< Whether CUDA events gave the times. If not, the host's steady clock did.
  bool includes_launch_latency = false;  ///< Whether the times include any waiting of a GPU for the host.
  std::vector<double> sample_seconds{};  ///< Every sample, in the order in which they were taken.
  phasor::schedule schedule{};           ///< What `explain` says that a GPU runs. It is empty for a callable.

  /// The effective bandwidth, `bytes / median_seconds`, or 0 if either is 0.
  double bytes_per_second() const { return median_seconds > 0 ? static_cast<double>(bytes) / median_seconds : 0; }
};

namespace detail {

// `format` is that of std::to_chars, which unlike printf and streams ignores the locale.
template <class... Format>
std::string decimal(double value, Format... format) {
  char digits[400];
  return {digits, std::to_chars(digits, digits + sizeof digits, value, format...).ptr};
}

inline std::string three_digits(double value) {
  return decimal(value, std::chars_format::fixed, value < 9.995 ? 2 : value < 99.95 ? 1 : 0);
}

inline std::string with_time_unit(double seconds) {
  if (seconds < 1e-6) return three_digits(seconds * 1e9) + " ns";
  if (seconds < 1e-3) return three_digits(seconds * 1e6) + " us";
  return seconds < 1 ? three_digits(seconds * 1e3) + " ms" : three_digits(seconds) + " s";
}

// JSON has no NaN or infinity. The digits show them even under -ffast-math, where std::isfinite does not.
inline std::string json_value(double number) {
  const std::string digits = decimal(number);
  return digits.find('n') == std::string::npos ? digits : "null";
}

// The bytes of the character that the text starts with, or 0 if that is not valid UTF-8.
inline std::size_t utf8_length(std::string_view text) {
  const auto byte = [&](std::size_t i) { return i < text.size() ? static_cast<unsigned char>(text[i]) : 0; };
  const int lead = byte(0);
  const std::size_t length = lead < 0x80   ? 1
                             : lead < 0xC2 ? 0
                             : lead < 0xE0 ? 2
                             : lead < 0xF0 ? 3
                             : lead < 0xF5 ? 4
                                           : 0;
  int low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80, high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  for (std::size_t i = 1; i < length; ++i, low = 0x80, high = 0xBF)
    if (byte(i) < low || byte(i) > high) return 0;
  return length;
}

// A schedule quotes the names of the user's functors, which may hold any bytes.
inline std::string json_value(std::string_view text) {
  std::string json = "\"";
  for (std::size_t length = 0; !text.empty(); text.remove_prefix(greater<std::size_t>(length, 1))) {
    length = utf8_length(text);
    const char first = text.front();
    if (length == 0) json += "\\ufffd";
    else if (length == 1 && first < ' ')
      json += {'\\', 'u', '0', '0', "01"[first / 16], "0123456789abcdef"[first % 16]};
    else if (first == '"' || first == '\\') json += {'\\', first};
    else json += text.substr(0, length);
  }
  return json + '"';
}

template <class T>
std::string json_array(const std::vector<T>& values) {
  std::string items;
  for (const T& value : values) items += message({items.empty() ? "" : ", ", json_value(value)});
  return message({"[", items, "]"});
}

struct json_member {
  const char* key;
  message_part value;
};

inline std::string json_object(std::initializer_list<json_member> members) {
  std::string items;
  for (const auto& [key, value] : members) items += message({items.empty() ? "\"" : ", \"", key, "\": ", value});
  return message({"{", items, "}"});
}

}  // namespace detail

/// A summary of `result` in two lines: the time, the bandwidth and the floor, and then how they were measured.
/// Its wording may change, so programs should read `to_json`.
[[gnu::cold]] inline std::string to_string(const timing& result) {
  using namespace detail;
  std::string text = message({with_time_unit(result.median_seconds), " (least ", with_time_unit(result.least_seconds),
                              ", spread ", three_digits(100 * result.spread), "%)"});
  if (result.bytes > 0)
    text += message({", ", three_digits(result.bytes_per_second() / 1e9), " GB/s over ", result.bytes, " bytes"});
  if (result.floor_seconds > 0)
    text += message({", ", three_digits(result.median_seconds / result.floor_seconds), " times the memory floor of ",
                     with_time_unit(result.floor_seconds)});
  return message({text, "\n", result.samples, result.samples == 1 ? " sample of " : " samples of ",
                  result.calls_per_sample, result.calls_per_sample == 1 ? " call, " : " calls, ",
                  result.cold_cache ? "cold cache, " : "warm cache, ",
                  result.cuda_events ? "timed by CUDA events" : "timed by the host's clock",
                  result.includes_launch_latency ? ", launch latency included" : ""});
}

/// Writes `to_string(result)` to `stream`.
template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& stream, const timing& result) {
  return stream << to_string(result);
}

/// `result` as a JSON object on one line, with a member for each field and for `bytes_per_second`. The text does not
/// depend on the locale, and a number that is not finite becomes `null`.
[[gnu::cold]] inline std::string to_json(const timing& result) {
  using namespace detail;
  const auto flag = [](bool is_set) { return is_set ? "true" : "false"; };
  const schedule& plan = result.schedule;
  return json_object({{"samples", result.samples},
                      {"calls_per_sample", result.calls_per_sample},
                      {"median_seconds", json_value(result.median_seconds)},
                      {"least_seconds", json_value(result.least_seconds)},
                      {"spread", json_value(result.spread)},
                      {"bytes", result.bytes},
                      {"bytes_per_second", json_value(result.bytes_per_second())},
                      {"floor_seconds", json_value(result.floor_seconds)},
                      {"cold_cache", flag(result.cold_cache)},
                      {"cuda_events", flag(result.cuda_events)},
                      {"includes_launch_latency", flag(result.includes_launch_latency)},
                      {"sample_seconds", json_array(result.sample_seconds)},
                      {"schedule", json_object({{"kernels", plan.kernels},
                                                {"cufft_calls", plan.cufft_calls},
                                                {"fused_transforms", plan.fused_transforms},
                                                {"scratch_bytes", plan.scratch_bytes},
                                                {"stages", json_array(plan.stages)},
                                                {"reasons", json_array(plan.reasons)}})}});
}

}  // namespace phasor
