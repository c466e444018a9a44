// The least memory traffic of an assignment: each byte of its inputs read once, and of its destinations written once.
#pragma once
#include <algorithm>
#include <numeric>
#include <phasor/expr/tie.hpp>
#include <phasor/plan/aliasing.hpp>
#include <span>
#include <vector>

namespace phasor::detail {

// The bytes that an array covers, whatever its order and its broadcasts: a run of adjacent bytes, repeated along axes.
struct byte_pattern {
  struct repeat {
    std::size_t step, count;
    bool operator==(const repeat&) const = default;
  };

  std::uintptr_t begin, end;
  std::size_t run;
  std::vector<repeat> repeats{};  // by increasing step

  bool operator==(const byte_pattern&) const = default;
};

// For an array that is not empty.
inline byte_pattern pattern_of(const array_ref& array) {
  std::vector<byte_pattern::repeat> axes;
  for (int axis = -array.rank; axis < 0; ++axis)
    if (const index_t step = array.step(axis); step != 0)
      axes.push_back({static_cast<std::size_t>(greater(step, -step)) * array.element_bytes,
                      static_cast<std::size_t>(array.extents[array.rank + axis])});
  std::sort(axes.begin(), axes.end(), [](const auto& a, const auto& b) { return a.step < b.step; });

  const byte_span span = span_of(array);
  byte_pattern pattern{span.begin, span.end, array.element_bytes};
  for (const auto& axis : axes) {
    if (axis.step <= pattern.run) pattern.run += axis.step * (axis.count - 1);
    else pattern.repeats.push_back(axis);
  }
  return pattern;
}

// Marks the runs at `offset`, in a map that has a flag for every `unit` bytes.
inline void mark_runs(std::vector<bool>& map, std::size_t unit, std::size_t offset, std::size_t run,
                      std::span<const byte_pattern::repeat> repeats) {
  if (repeats.empty()) return void(std::fill_n(map.begin() + static_cast<index_t>(offset / unit), run / unit, true));
  for (std::size_t i = 0; i < repeats.back().count; ++i)
    mark_runs(map, unit, offset + i * repeats.back().step, run, repeats.first(repeats.size() - 1));
}

// The size of the union of patterns that lie from the first one's beginning to `limit`.
inline std::size_t union_bytes(std::span<const byte_pattern> patterns, std::uintptr_t limit) {
  const byte_pattern& first = patterns.front();
  bool runs_are_apart = std::all_of(patterns.begin(), patterns.end(), [&](const auto& each) { return each == first; });
  std::size_t bytes = first.run, reach = first.run;
  for (const auto& [step, count] : first.repeats) {
    runs_are_apart = runs_are_apart && step >= reach;
    reach += step * (count - 1);
    bytes *= count;
  }
  if (runs_are_apart || first.run == limit - first.begin) return bytes;

  std::size_t unit = 0;
  for (const byte_pattern& each : patterns) {
    unit = std::gcd(unit, std::gcd(each.run, each.begin - first.begin));
    for (const auto& repeat : each.repeats) unit = std::gcd(unit, repeat.step);
  }
  std::vector<bool> map((limit - first.begin) / unit);
  for (const byte_pattern& each : patterns) mark_runs(map, unit, each.begin - first.begin, each.run, each.repeats);
  return unit * static_cast<std::size_t>(std::count(map.begin(), map.end(), true));
}

[[gnu::cold]] inline std::size_t distinct_bytes(std::vector<byte_pattern> patterns) {
  std::sort(patterns.begin(), patterns.end(), [](const auto& a, const auto& b) { return a.begin < b.begin; });
  std::size_t bytes = 0;
  for (auto first = patterns.begin(), last = first; first != patterns.end(); first = last) {
    std::uintptr_t limit = first->end;
    for (; last != patterns.end() && last->begin < limit; ++last) limit = greater(limit, last->end);
    bytes += union_bytes({first, last}, limit);
  }
  return bytes;
}

// The distinct bytes of all the tensors and views in these expressions.
template <class... Es>
std::size_t array_bytes(const tied<Es...>& all) {
  std::vector<byte_pattern> patterns;
  const auto note = [&]<class N>(const N& part) {
    if constexpr (memory_leaf<N>)
      if (part.size() > 0)
        patterns.push_back(pattern_of(array_at<element_t<N>, N::rank>(part.op.data, part.shape(), part.op.strides)));
  };
  all.parts.apply([&](const Es&... es) { (for_each_node(es, note), ...); });
  return distinct_bytes(std::move(patterns));
}

template <class To, class From>
std::size_t least_traffic(const To& to, const From& from) {
  const std::size_t written = array_bytes(to);
  return written == 0 ? 0 : written + array_bytes(from);
}

}  // namespace phasor::detail
