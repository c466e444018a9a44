cmake_minimum_required(VERSION 3.25)

file(STRINGS include/phasor/core/version.hpp version REGEX "^#define PHASOR_VERSION_(MAJOR|MINOR|PATCH) ")
list(TRANSFORM version REPLACE ".* " "")
list(JOIN version . version)
project(phasor VERSION ${version} DESCRIPTION "Fused spectral signal processing for CUDA and C++20" LANGUAGES CXX)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/phasor/core/version.hpp)

add_library(phasor INTERFACE)
add_library(phasor::phasor ALIAS phasor)
target_include_directories(phasor INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(phasor INTERFACE cxx_std_20)

include(cmake/phasorUsage.cmake)
phasor_complete_targets(phasor)

option(PHASOR_INSTALL "Add phasor's headers and CMake package to the install target" ${PROJECT_IS_TOP_LEVEL})
if(PHASOR_INSTALL)
  include(cmake/install.cmake)
endif()

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

option(BUILD_TESTING "Build the tests, examples and benchmarks" ON)
if(BUILD_TESTING)
  enable_testing()
  include(cmake/development.cmake)
  add_subdirectory(examples)
  add_subdirectory(tests)
  phasor_gather_quick_tests(tests)
  add_subdirectory(bench)
endif()
