// The registry's logic and the host's threads, under ThreadSanitizer.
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

TEST_CASE("the host's results do not depend on its threads") {
  const std::vector<float> samples = dice{1}.noise<float>(200000);
  const ph::framing framing{200, {.hop = 70}};
  const auto e = ph::istft(ph::stft(ph::view(samples, {2, 100000}), framing), framing);
  CHECK(ph::to_vector(ph::host_executor{5}, e) == ph::to_vector(ph::host_executor{1}, e));
}

TEST_CASE("an exception from a functor reaches the caller") {
  const std::vector<float> samples(500000);
  const auto refuse = [](float) -> float { throw std::domain_error{"no"}; };
  CHECK_THROWS_AS(ph::evaluate(ph::host_executor{4}, ph::map(refuse, ph::view(samples))), std::domain_error);
}
