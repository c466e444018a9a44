# Nothing here is built unless it is asked for: see targets.mk.
set_directory_properties(PROPERTIES EXCLUDE_FROM_ALL ON)
include_directories(.)
link_libraries(phasor::phasor)

# Workloads run in the order of their files: the headlines first, in case a run or a peer is cut short.
set(headlines transforms masks log_mel griffin_lim convolution ctc across_frames)
list(TRANSFORM headlines REPLACE "(.+)" "workloads/\\1.cpp")
file(GLOB workloads RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS workloads/*.cpp)
list(PREPEND workloads ${headlines})
list(REMOVE_DUPLICATES workloads)
set(baselines baselines/across_frames.cpp baselines/convolution.cpp baselines/spectral.cpp)

add_library(bench_harness STATIC harness/measure.cpp harness/referee.cpp ../tests/support/ctc_reference.cpp)
target_compile_options(bench_harness PRIVATE -O2)

# ---- The host, compiled for the processor at hand: its peers choose their code for it too.

set(BENCH_HOST_FLAGS -O3 -march=native CACHE STRING "How the host's benchmark is optimised")
add_library(bench_host_platform OBJECT harness/host_platform.cpp)
add_executable(bench_host harness/main.cpp ${workloads} ${baselines})
add_executable(accuracy_host accuracy.cpp)
foreach(target bench_host_platform bench_host accuracy_host)
  target_compile_options(${target} PRIVATE ${BENCH_HOST_FLAGS})
endforeach()
foreach(target bench_host accuracy_host)
  target_link_libraries(${target} PRIVATE bench_host_platform bench_harness)
endforeach()

add_executable(bench_overhead overhead.cpp)
target_compile_options(bench_overhead PRIVATE -O2)

# ---- The GPU: the same sources, through nvcc.

if(CMAKE_CUDA_COMPILER)
  function(bench_add_cuda_program name)
    add_executable(${name} harness/cuda_platform.cu)
    foreach(file IN LISTS ARGN)
      cmake_path(GET file STEM stem)
      string(MD5 unique ${file})
      phasor_unite(source ${unique}/${stem}.cu ${file})
      target_sources(${name} PRIVATE ${source})
    endforeach()
    target_compile_options(${name} PRIVATE -O2)
    target_link_libraries(${name} PRIVATE bench_harness CUDA::cufft)
  endfunction()

  bench_add_cuda_program(bench_cuda harness/main.cpp ${workloads} ${baselines})
  bench_add_cuda_program(accuracy_cuda accuracy.cpp)
  option(BENCH_CUFFTDX "Build the cuFFTDx peer if its package is found" ON)
  if(BENCH_CUFFTDX)
    include(peers/cufftdx.cmake)
  endif()
endif()

# ---- Guards, which need no GPU. Each compiles the headline workloads once, as one file.

find_program(BENCH_PYTHON python3)
add_custom_target(bench_guards)

# CONFIGURATIONS keeps them out of a plain ctest, which would find them unbuilt.
function(bench_add_guard name file)
  add_test(NAME guard_${name} COMMAND ${BENCH_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/guards.py ${name} ${file}
           CONFIGURATIONS guard)
  set_tests_properties(guard_${name} PROPERTIES LABELS guard)
  add_dependencies(bench_guards guarded_${name})
endfunction()

phasor_unite(source guarded_plans.cpp ${headlines} ${baselines} harness/host_platform.cpp harness/main.cpp)
add_executable(guarded_plans ${source})
target_link_libraries(guarded_plans PRIVATE bench_harness)
bench_add_guard(plans $<TARGET_FILE:guarded_plans>)

if(CMAKE_CUDA_COMPILER)
  phasor_unite(source guarded_kernels.cu ${headlines} ${baselines} harness/cuda_platform.cu)
  add_custom_command(
    OUTPUT ptxas.log
    COMMAND ${CMAKE_CUDA_COMPILER} -std=c++20 -arch=sm_90 -cubin -Werror=all-warnings -Xptxas=-v -MD -MF ptxas.d -MT ptxas.log
            -I${PROJECT_SOURCE_DIR}/include -I${CMAKE_CURRENT_SOURCE_DIR} ${source} 2>ptxas.log || (cat ptxas.log && false)
    DEPENDS ${source}
    DEPFILE ptxas.d)
  add_custom_target(guarded_kernels DEPENDS ptxas.log)
  bench_add_guard(kernels ${CMAKE_CURRENT_BINARY_DIR}/ptxas.log)
endif()
