// The registry's logic and the host's threads, under ThreadSanitizer.
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <latch>
#include <thread>

#include "support/testing.hpp"

namespace {

using namespace ph::detail;

struct cache_fixture {
  std::atomic<int> alive{0};
  resource_cache cache{300};

  resource make(std::size_t bytes) {
    ++alive;
    return {std::shared_ptr<int>{new int{0}, [this](const int* object) { --alive, delete object; }}, bytes};
  }

  resource_cache::lease get(std::uint64_t id, resource_kind kind = resource_kind::plan, std::size_t bytes = 100) {
    return cache.acquire({0, kind, id}, bytes, this, [&] { return make(bytes); });
  }
};

// Whether `holds` returns true in a child of this process, within a few seconds.
template <class F>
bool in_a_child(const F& holds) {
  const pid_t child = fork();
  if (child == 0) alarm(10), _exit(holds() ? 0 : 1);
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

TEST_CASE_FIXTURE(cache_fixture, "the least recently used goes first, and what is leased stays") {
  const auto held = get(1);
  for (const int id : {2, 3, 2, 4}) get(id);
  cache.trim();
  for (const int id : {1, 2, 4}) get(id);
  const ph::registry_stats stats = cache.stats();
  CHECK(
      (stats.misses == 4 && stats.hits == 4 && stats.plans_created == 4 && stats.evictions == 1 && stats.bytes == 300));
  cache.set_limit(0);
  CHECK(alive == 1);
}

TEST_CASE_FIXTURE(cache_fixture, "an entry larger than the limit does not push the others out") {
  get(1);
  get(2, resource_kind::scratch, 1000);
  cache.trim();
  CHECK(cache.stats().bytes == 100);
}

TEST_CASE_FIXTURE(cache_fixture, "scratch is lent to one holder at a time, and grows in place of the old") {
  {
    const auto first = get(1, resource_kind::scratch), second = get(1, resource_kind::scratch);
    CHECK(first.get() != second.get());
  }
  get(1, resource_kind::scratch, 50);
  CHECK(cache.stats().misses == 2);
  get(1, resource_kind::scratch, 250);
  CHECK((alive == 1 && cache.stats().bytes == 250));
}

TEST_CASE_FIXTURE(cache_fixture, "pinned scratch is lent again, and outlasts larger blocks") {
  const auto pin = get(1, resource_kind::scratch).pin();
  CHECK(get(1, resource_kind::scratch).get() == pin.get());
  get(1, resource_kind::scratch, 150);
  CHECK(alive == 2);
}

TEST_CASE_FIXTURE(cache_fixture, "what graphs pin does not make a repeated assignment allocate") {
  const auto pin = get(1, resource_kind::plan, 250).pin();
  for (int call = 0; call < 3; ++call) {
    auto all = get(2);
    cache.finish(all);
  }
  CHECK(cache.stats().misses == 2);
}

TEST_CASE_FIXTURE(cache_fixture, "the cost of a miss does not grow with the entries, whether idle, pinned or lent") {
  std::uint64_t serial = 0;
  const auto time_misses = [&] {
    cache.set_limit(cache.stats().bytes);
    auto least = std::chrono::steady_clock::duration::max();
    for (int run = 0; run < 20; ++run) {
      const auto start = std::chrono::steady_clock::now();
      for (int i = 0; i < 10; ++i) get(++serial), get(0, resource_kind::scratch, 100 + serial), cache.trim();
      least = std::min(least, std::chrono::steady_clock::now() - start);
    }
    return least.count();
  };
  const auto when_empty = time_misses();
  std::vector<resource_cache::lease> held;
  for (int i = 0; i < 10000; ++i) {
    held.push_back(get(++serial).pin());
    held.push_back(get(0, resource_kind::scratch));
    get(++serial);
  }
  CHECK(time_misses() < 20 * when_empty);
}

TEST_CASE_FIXTURE(cache_fixture, "a failure to make an entry leaves the cache usable") {
  get(1);
  int attempts = 0;
  const auto fail_always = [&]() -> resource {
    ++attempts;
    throw ph::out_of_memory{"injected"};
  };
  CHECK_REFUSED(ph::out_of_memory, "injected", cache.acquire({0, resource_kind::plan, 2}, 0, this, fail_always));
  CHECK((attempts == 2 && alive == 0));

  get(1);
  const auto fail_while_full = [&] { return alive > 0 ? fail_always() : make(100); };
  CHECK(cache.acquire({0, resource_kind::plan, 2}, 0, this, fail_while_full));
  const auto fail_otherwise = []() -> resource { throw ph::cuda_error{"injected"}; };
  CHECK_REFUSED(ph::cuda_error, "injected", cache.acquire({0, resource_kind::plan, 3}, 0, this, fail_otherwise));
  CHECK((alive == 1 && cache.stats().bytes == 100));
}

TEST_CASE_FIXTURE(cache_fixture, "an ended module's entries are forgotten without running their deleters") {
  get(1);
  cache.abandon(this);
  cache.clear();
  CHECK((alive == 1 && cache.stats().bytes == 0));
}

TEST_CASE_FIXTURE(cache_fixture, "threads acquire, fail, evict and clear at once") {
  parallel_for(8, 8, [&](int /*thread*/, index_t task) {
    dice random{static_cast<unsigned>(task)};
    for (int step = 0; step < 3000; ++step) {
      const auto block = get(random.between(0, 1), resource_kind::scratch, random.between(1, 200));
      ++*static_cast<int*>(block.get());  // a race, if two threads hold one block
      const auto flaky = [&] { return random.coin() ? make(10) : throw ph::out_of_memory{"injected"}; };
      unless_refused<ph::out_of_memory>("", [&] {
        cache.acquire({0, resource_kind::plan, static_cast<std::uint64_t>(random.between(0, 9))}, 0, this, flaky).pin();
      });
      cache.trim();
    }
  });
  cache.clear();
  CHECK((alive == 0 && cache.stats().bytes == 0));
}

TEST_CASE("a child of fork can use the registry, and frees what other threads held") {
  const ph::host_executor ex{1};
  const auto block = [] {
    return global_cache().acquire({0, resource_kind::scratch}, 1, nullptr, [] { return resource{{}, 1}; });
  };
  ph::registry::clear();
  const auto own = block();
  const std::size_t own_bytes = ph::registry::stats().bytes;

  std::latch started{1};
  std::atomic<bool> done{false};
  std::thread other{[&] {
    const auto held = block();
    started.count_down();
    while (!done) block();
  }};
  started.wait();
  const float samples[] = {1, 2, 3};
  const auto works = [&] {
    const float sum = ph::to_vector(ex, ph::rfft(ph::host_view(samples, {3})))[0].re;
    ph::registry::clear();
    return sum == 6 && ph::registry::stats().bytes == own_bytes;
  };
  int children = 0;
  while (children < 20 && in_a_child(works)) ++children;
  done = true;
  other.join();
  CHECK(children == 20);
}

TEST_CASE("the host's results do not depend on its threads") {
  const std::vector<float> samples = dice{1}.noise<float>(200000);
  for (const auto& [n_fft, length] : {std::pair{200, 100000}, {8192, 30000}}) {  // the second's tiles carry their sums
    const ph::framing framing{n_fft, {.hop = n_fft / 3 + 4}};
    const auto e = ph::istft(ph::stft(ph::host_view(samples.data(), {2, length}), framing), framing);
    CHECK(ph::to_vector(ph::host_executor{5}, e) == ph::to_vector(ph::host_executor{1}, e));
  }
}

TEST_CASE("an exception from a functor reaches the caller") {
  const std::vector<float> samples(500000);
  const auto refuse = [](float) -> float { throw std::domain_error{"no"}; };
  CHECK_THROWS_AS(ph::evaluate(ph::host_executor{4}, ph::map(refuse, ph::view(samples))), std::domain_error);
}
