// Every barrier is needed, and would be missed: each kind of kernel is run with each of its barriers left out in turn.
#include <sys/wait.h>
#include <unistd.h>

#include <phasor/dsp/ctc.hpp>

#include "masked.hpp"

namespace barrier_tests {
namespace {

using results = std::vector<std::vector<float>>;
using exercise = results(const test_executor&);

// Whether leaving the barrier out gives a race or a wrong result, in one of a few orders of the threads.
bool goes_wrong_without(const std::string& barrier, exercise* run, const results& expected) try {
  const test_executor broken;
  broken.stream().schedule.barrier_left_out = barrier;
  for (int order = 0; order < 4; ++order)
    if (run(broken) != expected) return true;
  return false;
} catch (const emulator::race&) {
  return true;
}

// In a process of its own, since a position that is read too early leads to a stray access.
bool is_missed(const std::string& barrier, exercise* run, const results& expected) {
  const pid_t child = fork();
  if (child == 0) {
    close(STDOUT_FILENO), close(STDERR_FILENO);
    _exit(goes_wrong_without(barrier, run, expected));
  }
  int status = 0;
  REQUIRE((child > 0 && waitpid(child, &status, 0) == child));
  return status != 0;
}

// The count is of lines in the source, so it falls when a barrier is deleted there. Only the count guards those that no
// order of the emulator's threads shows to be needed, such as one after a shuffle, which orders no memory on a GPU.
void check_barriers(exercise* run, std::size_t count, const std::string& unmissed_in = "",
                    const std::set<std::string>& checked_elsewhere = {}) {
  const test_executor intact;
  const results expected = run(intact);
  REQUIRE(run(intact) == expected);  // in another order of threads
  std::set<std::string> barriers = intact.stream().schedule.barriers_met;
  for (const std::string& barrier : checked_elsewhere) barriers.erase(barrier);
  std::string met;
  for (const std::string& barrier : barriers) met += barrier + ' ';
  CAPTURE(met);
  CHECK(barriers.size() == count);
  std::string unmissed;
  for (const std::string& barrier : barriers)
    if (!is_missed(barrier, run, expected)) unmissed += barrier.substr(0, barrier.find(':')) + ' ';
  CHECK(unmissed == unmissed_in);
}

struct running_peak {
  float operator()(float& peak, float x) const { return peak = std::max(peak * 0.5F, x); }
};

const auto shares = [](const auto& power) { return ph::cumsum(power) / ph::sum<-1>(power, ph::keepdims); };

// Between them, these need every barrier: shuffles or none, a warp's barriers or a block's, a change of layout, sums
// over and along a row, and slots that are written before a row's transform and read after it.
results rows(const test_executor& ex) {
  const auto power = ph::abs2(ph::rfft(ramp(ex, ph::shape{8, 1080}), ph::fixed<1080>));
  const auto bins = ph::abs(ph::rfft(ramp(ex, ph::shape{256, 64}), ph::fixed<64>));
  const auto plain = ramp(ex, ph::shape{256, 33});
  const auto grid = ramp(ex, ph::shape{256, 2, 33});
  return {
      ph::to_vector(ex, ph::let(power, shares)),
      ph::to_vector(ex, ph::sum<-1>(power)),
      ph::to_vector(ex, ph::sum<-1>(plain, ph::keepdims) * bins),
      masked(ex, ph::fixed<64>, 1),
      masked(ex, ph::fixed<64>, 2),
      masked(ex, ph::fixed<1080>, 3),
      ph::to_vector(ex, ph::slice(ph::abs2(ph::fft(ramp(ex, ph::shape{4, 64}), ph::fixed<64>)), 1, 64)),
      ph::to_vector(ex, ph::flip(ph::cumsum(plain)) * bins),
      ph::to_vector(ex, ph::flip(ph::recur<-1>(running_peak{}, 0.0F, plain).values) * bins),
      ph::to_vector(ex, ph::flip(ph::sum<-2>(grid)) * bins),
      ph::to_vector(ex, ph::flip<-2>(ph::sum<-1>(ph::swapaxes<1, 2>(grid), ph::keepdims)) * ph::unsqueeze<-1>(bins))};
}

// Turned loads, frames abreast under overlap-add, turned stores, and the transposing kernel. An operand beside a
// slot is not turned, so that there no other barrier comes between the steps.
results turns(const test_executor& ex) {
  const auto turned = ph::permute<1, 0>(ramp(ex, ph::shape{33, 256}));
  const auto beside_a_slot = turned * ph::flip(ph::abs(ph::rfft(ramp(ex, ph::shape{256, 64}), ph::fixed<64>)));
  return {masked(ex, ph::fixed<64>, 1, 4000, {planar, bins_first}), masked(ex, ph::fixed<64>, 2, 4000, {interleaved}),
          ph::to_vector(ex, ph::overlap_add(ph::irfft(beside_a_slot, ph::fixed<64>), 16)), ph::to_vector(ex, turned)};
}

// A column's threads are spread over the block's warps, so its barriers are the block's.
results columns(const test_executor& ex) {
  const auto in_one_column_kernel = [&](const auto& e) {
    REQUIRE(ph::explain(e).kernels == 1);
    REQUIRE(to_string(ph::explain(e)).find(" columns") != std::string::npos);
    return ph::to_vector(ex, e);
  };
  dice random{1};
  const auto x = make_sample<float>(ex, random, ph::shape{1080, 4}).tensor;
  const auto z = make_sample<cfloat>(ex, random, ph::shape{541, 4}).tensor;
  const auto spectra = ph::permute<1, 0>(ph::rfft<-2>(x, ph::fixed<1080>));
  const auto frames = ph::permute<1, 0>(ph::irfft<-2>(z, ph::fixed<1080>));
  return {in_one_column_kernel(ph::let(ph::abs2(spectra), shares)),
          in_one_column_kernel(ph::slice(ph::abs2(spectra), 1, 541) * 2),
          in_one_column_kernel(ph::sum<-1>(frames, ph::keepdims)), in_one_column_kernel(ph::overlap_add(frames, 250))};
}

// Windows are filled by rows and read by lines, and the other way round, and their halos slide. The block's barriers
// leave no need for three of a group's.
results over_time(const test_executor& ex) {
  dice random{1};
  const auto x = make_sample<float>(ex, random, ph::shape{64, 256}).tensor;
  const auto peaks =
      ph::recur(running_peak{}, 0.0F, ph::median_filter<-2>(ph::abs(ph::rfft(x, ph::fixed<256>)), 5)).values;
  return {ph::to_vector(ex, ph::overlap_add(ph::flip(peaks), 50))};
}

// The labels take two warps. The second item's last is out of range, which only the second warp sees.
results ctc(const test_executor& ex) {
  constexpr int frames = 48, classes = 5, longest = 40;
  dice random{1};
  std::vector<int> labels(2 * longest);
  for (int i = 0; i < 2 * longest; ++i) labels[i] = 1 + i % (classes - 1);
  labels.back() = classes;
  const ph::tensor<float, 1> loss{ex, {2}};
  const ph::tensor<float, 3> gradient{ex, {2, frames, classes}};
  const ph::tensor<ph::ctc_status, 1> status{ex, {2}};

  // One lane writes a class's softmax there, and another may then replace it.
  ex.stream().schedule.watched = std::as_bytes(std::span{gradient.data(), static_cast<std::size_t>(gradient.size())});
  ph::ctc_loss_and_gradient(
      ex, ph::tie(loss, gradient, status),
      ph::ragged{make_sample<float>(ex, random, gradient.shape()).tensor, tensor_of<int>(ex, {frames, frames})},
      ph::ragged{ph::evaluate(ex, ph::view(labels, {2, longest})), tensor_of<int>(ex, {longest, longest})});
  ex.stream().schedule.watched = {};
  const std::vector<ph::ctc_status> statuses = ph::to_vector(ex, status);
  return {{ph::to_vector(ex, loss)[0], static_cast<float>(statuses[0]), static_cast<float>(statuses[1])},
          ph::to_vector(ex, gradient)};
}

TEST_CASE("a row kernel needs each of its barriers") { check_barriers(rows, 18, "reduce.hpp reduce.hpp "); }
TEST_CASE("a block that turns needs each of its barriers") {
  const test_executor contiguous;
  rows(contiguous);
  check_barriers(turns, 10, "", contiguous.stream().schedule.barriers_met);
}
TEST_CASE("a column kernel needs each of its barriers") { check_barriers(columns, 12); }
TEST_CASE("a kernel that goes through time needs each of its barriers") {
  check_barriers(over_time, 8, "frame_loops.hpp group.hpp group_fft.hpp ");
}
TEST_CASE("CTC's kernels need each of their barriers") { check_barriers(ctc, 3); }

TEST_CASE("the emulator reports threads that disagree about a barrier") {
  emulator::schedule_options options;
  const auto diverge = [](const emulator::block& block) {
    if (block.thread() == 0) return block.sync_warp({});
    block.sync_warp({});
  };
  CHECK_REFUSED(std::logic_error, "threads wait at both", emulator::run_grid({1, 32, 0}, options, diverge));
}

TEST_CASE("the emulator reports two writes to watched memory unless a barrier orders them") {
  using block = emulator::block;
  const auto races = [](int second, void (*between)(const block&), index_t blocks = 1) {
    index_t element = 0;
    emulator::schedule_options options;
    options.watched = std::as_bytes(std::span{&element, 1});
    const auto write_twice = [&](const block& on) {
      if (on.thread() == 0) ++element;
      between(on);
      if (on.thread() == second) ++element;
    };
    return unless_refused<emulator::race>("race", [&] { emulator::run_grid({blocks, 64, 0}, options, write_twice); })
        .empty();
  };
  const auto shuffle = [](const block& on) { on.shuffle(0, 0); };
  const auto sync_warp = [](const block& on) { on.sync_warp({}); };
  const auto sync = [](const block& on) { on.sync({}); };
  CHECK(!races(0, shuffle));
  CHECK(races(1, shuffle));
  CHECK(!races(1, sync_warp));
  CHECK(races(32, sync_warp));
  CHECK(!races(32, sync));
  CHECK(races(0, sync, 2));
}

}  // namespace
}  // namespace barrier_tests
