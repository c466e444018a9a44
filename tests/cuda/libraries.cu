// Shared libraries that have one registry, and each a copy of the runtime and of cuFFT.
#include <dlfcn.h>
#include <doctest/doctest.h>

#include <phasor/exec/assign.hpp>
#include <phasor/exec/cuda_executor.hpp>

namespace {

struct plugin {
  void* library;

  template <class Function>
  Function* find(const char* name) const {
    REQUIRE(library != nullptr);
    return reinterpret_cast<Function*>(dlsym(library, name));
  }
  float first_bin(const float* samples, long count) const {
    return find<float(const float*, long)>("first_bin")(samples, count);
  }
  int launches() const { return find<int()>("launches")(); }
  int live_plans() const { return find<int()>("live_plans")(); }
};

}  // namespace

TEST_CASE("a plan reaches only the copy of cuFFT that made it") {
  const float samples[] = {1, 2, 3};
  phasor::registry::clear();
  const plugin first{dlopen(FIRST_PLUGIN, RTLD_NOW | RTLD_LOCAL)}, second{dlopen(SECOND_PLUGIN, RTLD_NOW | RTLD_LOCAL)};
  for (const plugin& each : {first, second, first, second}) CHECK(each.first_bin(samples, 3) == doctest::Approx(6));
  CHECK(first.live_plans() == 1);
  CHECK(second.live_plans() == 1);
  phasor::registry::clear();
  CHECK(first.live_plans() + second.live_plans() == 0);
}

TEST_CASE("a kernel reaches only the runtime that it is registered with") {
  // This program exports the code that launches its own kernel, so the libraries use that in place of theirs.
  const phasor::cuda_executor gpu;
  const phasor::tensor<float, 1> x{gpu, {2}};
  phasor::assign(gpu, x, 3);
  const std::vector<float> samples = phasor::to_vector(gpu, x);

  for (const char* path : {FIRST_PLUGIN, SECOND_PLUGIN}) {
    const plugin each{dlopen(path, RTLD_NOW | RTLD_LOCAL)};
    const int before = each.launches();
    CHECK(each.first_bin(samples.data(), 2) == doctest::Approx(6));
    CHECK(each.launches() > before);
  }
}
