# Settings for phasor's own tests, examples and benchmarks. None of this reaches a project that uses phasor.

option(PHASOR_REQUIRE_GPU "Make GPU tests fail, rather than skip, when there is no GPU" OFF)
set(PHASOR_GPU_LAUNCHER "" CACHE STRING "A command to put before each GPU test, such as srun or compute-sanitizer")
option(PHASOR_HURRY_CASES "Under a launcher, leave nvcc's slowest optimisations out of most tests" OFF)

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
  if(NOT (gpu_status EQUAL 0 OR PHASOR_REQUIRE_GPU OR PHASOR_GPU_LAUNCHER) AND CMAKE_CUDA_ARCHITECTURES STREQUAL "90"
     AND CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--Ofast-compile=max>)
    set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES 90-virtual)
  endif()
endfunction()

function(phasor_hurry_if_asked target)
  if(PHASOR_HURRY_CASES AND PHASOR_GPU_LAUNCHER AND CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--Ofast-compile=min>)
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

# The tests that `make test` leaves out. The target SUITE_tests builds a suite, and the label SUITE runs it.
set(phasor_suites gpu emulator example slow)
foreach(suite IN LISTS phasor_suites)
  add_custom_target(${suite}_tests)
endforeach()

function(phasor_add_to_suite suite test)
  set_tests_properties(${test} PROPERTIES LABELS ${suite})
  add_dependencies(${suite}_tests ${ARGN})
endfunction()

# A test that exits with 77 when there is no GPU.
function(phasor_add_gpu_test name target)
  separate_arguments(launcher NATIVE_COMMAND "${PHASOR_GPU_LAUNCHER}")
  add_test(NAME ${name} COMMAND ${launcher} $<TARGET_FILE:${target}> ${ARGN})
  phasor_add_to_suite(gpu ${name} ${target})
  if(NOT PHASOR_REQUIRE_GPU)
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
  if(gpu_status EQUAL 0) # a launcher on a machine without a GPU finds one for each test
    set_tests_properties(${name} PROPERTIES RESOURCE_LOCK gpu)
  endif()
endfunction()

# Makes `quick_tests` build every program of this folder, and of those below it, that is in no suite.
function(phasor_gather_quick_tests folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(suite IN LISTS phasor_suites)
    get_target_property(members ${suite}_tests MANUALLY_ADDED_DEPENDENCIES)
    list(REMOVE_ITEM targets ${members})
  endforeach()
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    get_target_property(excluded ${target} EXCLUDE_FROM_ALL)
    if(type MATCHES "EXECUTABLE|OBJECT_LIBRARY" AND NOT excluded)
      add_dependencies(quick_tests ${target})
    endif()
  endforeach()
  get_directory_property(below DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(inner IN LISTS below)
    phasor_gather_quick_tests(${inner})
  endforeach()
endfunction()
add_custom_target(quick_tests)
