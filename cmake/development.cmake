# Settings for phasor's own tests, examples and benchmarks. None of this reaches a project that uses phasor.

option(PHASOR_REQUIRE_GPU "Make GPU tests fail, rather than skip, when there is no GPU" OFF)

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  execute_process(COMMAND nvidia-smi -L RESULT_VARIABLE gpu_status OUTPUT_QUIET ERROR_QUIET)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    if(gpu_status EQUAL 0)
      set(CMAKE_CUDA_ARCHITECTURES native)
    else()
      set(CMAKE_CUDA_ARCHITECTURES 90)
    endif()
  endif()
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
else()
  if(PHASOR_REQUIRE_GPU)
    message(FATAL_ERROR "The GPU tests need nvcc, which was not found.")
  endif()
  message(STATUS "nvcc was not found, so the CUDA targets are left out")
endif()

add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Werror>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings;-Xcompiler=-Wall,-Wextra>")

# On the architecture that they are tuned for, a spill in the headline kernels fails the build.
function(phasor_forbid_spills target)
  if(CMAKE_CUDA_ARCHITECTURES STREQUAL "90")
    target_compile_options(${target} PRIVATE -Xptxas=--warn-on-spills,--warn-on-local-memory-usage,--warning-as-error)
  endif()
endfunction()

# Where there is no GPU to run a program on, its kernels need go no further than unoptimised PTX.
function(phasor_hurry_without_gpu target)
  if(NOT gpu_status EQUAL 0 AND NOT PHASOR_REQUIRE_GPU AND CMAKE_CUDA_ARCHITECTURES STREQUAL "90"
     AND CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--Ofast-compile=max>)
    set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES 90-virtual)
  endif()
endfunction()

# Sets `out` to a file of this name that includes the sources. As a .cu file, it has nvcc compile .cpp files too. Sources
# that are compiled together also share their headers and instantiations, which are half of the build's time.
function(phasor_unite out name)
  set(content)
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source)
    string(APPEND content "#include \"${source}\"\n")
  endforeach()
  file(CONFIGURE OUTPUT ${name} CONTENT "${content}")
  set(${out} ${CMAKE_CURRENT_BINARY_DIR}/${name} PARENT_SCOPE)
endfunction()

# A test that exits with 77 when there is no GPU. `gpu_tests` builds them all, and the label `gpu` runs them.
add_custom_target(gpu_tests)
function(phasor_add_gpu_test name target)
  add_test(NAME ${name} COMMAND ${target} ${ARGN})
  add_dependencies(gpu_tests ${target})
  set_tests_properties(${name} PROPERTIES LABELS gpu RESOURCE_LOCK gpu)
  if(NOT PHASOR_REQUIRE_GPU)
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endfunction()
