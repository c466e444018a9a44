#include "referee.hpp"

#include <cmath>
#include <cstdio>
#include <fstream>
#include <numeric>

namespace bench {
namespace {

std::size_t count_of(const std::vector<std::int64_t>& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies{});
}

// Starting from NaNs, so that an element that is not written shows.
std::vector<float> result_of(const contender& compute, const array& result) {
  const std::vector<float> poison(count_of(result.shape), NAN);
  copy(result.data, poison.data(), poison.size() * sizeof(float));
  compute(result.data);
  return download(result.data, poison.size());
}

double checked_error(const contender& compute, const contest& entries, const std::vector<float>& expected) {
  const double error = relative_error(result_of(compute, entries.result), expected);
  if (error <= entries.tolerance) return error;
  throw std::runtime_error{"wrong result: the error is " + printed(error) + " and the limit " +
                           printed(entries.tolerance)};
}

}  // namespace

void referee::add_input(const std::string& name, const array& input) {
  bytes_ += count_of(input.shape) * sizeof(float);
  save(name, input);
}

void referee::check(const contest& entries) {
  const std::vector<float> expected = result_of(entries.reference, entries.result);
  error_ = checked_error(entries.phasor, entries, expected);
  bytes_ += expected.size() * sizeof(float);
  save("result", entries.result);
  for (const auto& [name, peer] : entries.peers) {
    try {
      checked_error(peer, entries, expected);
    } catch (const std::exception& failure) {
      peer_failures_[name] = failure.what();
    }
  }
}

void referee::time(const contest& entries) const {
  const auto timed = [&](const contender& compute) {
    return time_calls([&] { compute(entries.result.data); }, samples_);
  };
  const timing own = timed(entries.phasor);
  const timing baseline = entries.reference_is_baseline ? timed(entries.reference) : timing{NAN, NAN};
  json_object peers;
  for (const auto& [name, peer] : entries.peers) {
    if (peer_failures_.contains(name)) {
      peers.add(name, json_object{}.add("failure", peer_failures_.at(name)));
    } else {
      const timing time = timed(peer);
      peers.add(name, json_object{}.add("time_us", time.microseconds).add("spread", time.spread));
    }
  }
  json_object outcome;
  outcome.add("time_us", own.microseconds).add("spread", own.spread);
  outcome.add("baseline_us", baseline.microseconds).add("baseline_spread", baseline.spread);
  outcome.add("kernels", entries.plan.kernels).add("cufft_calls", entries.plan.cufft_calls);
  outcome.add("scratch_bytes", entries.plan.scratch_bytes).add("bytes", bytes_);
  outcome.add("error", error_).add("tolerance", entries.tolerance).add("peers", peers).add("arrays", saved_);
  std::puts(json(outcome).c_str());
}

void referee::save(const std::string& name, const array& values) {
  if (folder_.empty()) return;
  std::vector<std::int64_t> shape = values.shape;
  if (values.is_batched) shape[0] = 1;
  const std::vector<float> kept = download(values.data, count_of(shape));
  const std::string path = folder_ + "/" + name + ".f32";
  std::ofstream file{path, std::ios::binary};
  file.write(reinterpret_cast<const char*>(kept.data()), static_cast<std::streamsize>(kept.size() * sizeof(float)));
  if (!file.flush()) throw std::runtime_error{"cannot write " + path};
  saved_.add(name, values.shape);
}

}  // namespace bench
