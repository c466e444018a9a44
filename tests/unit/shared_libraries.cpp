#include <dlfcn.h>
#include <doctest/doctest.h>

#include <phasor/exec/registry.hpp>

TEST_CASE("shared libraries share the registry, and can be unloaded") {
  const float samples[] = {1, 2, 3};
  void* const libraries[] = {dlopen(FIRST_PLUGIN, RTLD_NOW | RTLD_LOCAL), dlopen(SECOND_PLUGIN, RTLD_NOW | RTLD_LOCAL)};
  for (void* library : libraries) {
    REQUIRE(library != nullptr);
    CHECK(reinterpret_cast<float (*)(const float*, long)>(dlsym(library, "first_bin"))(samples, 3) == 6);
    CHECK(phasor::registry::stats().plans_created == 1);
  }
  for (void* library : libraries) CHECK(dlclose(library) == 0);
  phasor::registry::clear();  // must not call a deleter whose code has gone
  CHECK(phasor::registry::stats().bytes == 0);
}
