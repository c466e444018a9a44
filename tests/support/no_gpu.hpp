// The exit code that tests/CMakeLists.txt reports as a skip, or under PHASOR_REQUIRE_GPU as a failure.
#pragma once

inline constexpr int no_gpu = 77;
