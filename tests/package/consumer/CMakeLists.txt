# A user's project. It names no C++ standard, so C++20 must come from the target.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(PHASOR_URL)
  include(FetchContent)
  FetchContent_Declare(phasor GIT_REPOSITORY ${PHASOR_URL} GIT_TAG main)
  FetchContent_MakeAvailable(phasor)
else()
  find_package(phasor ${PHASOR_WANTED} REQUIRED)
endif()

add_executable(example_cpp example.cpp)
target_link_libraries(example_cpp PRIVATE phasor::phasor)

if(WITH_CUDA)
  enable_language(CUDA)
  configure_file(example.cpp example.cu COPYONLY)
  add_executable(example_cu example.cu)
  target_link_libraries(example_cu PRIVATE phasor::phasor)

  # Of two definitions of an inline function the linker keeps the first, so each compiler has a turn at being first.
  add_library(by_host_compiler OBJECT EXCLUDE_FROM_ALL mixed.cpp)
  add_library(by_nvcc OBJECT EXCLUDE_FROM_ALL mixed.cu)
  target_link_libraries(by_host_compiler PUBLIC phasor::phasor)
  target_link_libraries(by_nvcc PUBLIC phasor::cufft)
  add_executable(mixed_host_first EXCLUDE_FROM_ALL)
  add_executable(mixed_nvcc_first EXCLUDE_FROM_ALL)
  target_link_libraries(mixed_host_first PRIVATE by_host_compiler by_nvcc)
  target_link_libraries(mixed_nvcc_first PRIVATE by_nvcc by_host_compiler)
endif()
