add_library(test_settings INTERFACE)
target_include_directories(test_settings INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_settings INTERFACE phasor::phasor)
link_libraries(test_settings)

add_library(emulator STATIC emulator/block.cpp emulator/executor.cpp emulator/fiber.cpp)
target_compile_options(emulator PRIVATE -O2)
target_compile_definitions(emulator PUBLIC PHASOR_TEST_EMULATOR)

# For a machine that can run no GPU test.
add_custom_target(every_case_emulated)

# ---- Tests that need no doctest.

add_subdirectory(conformance)
add_subdirectory(examples)
add_test(NAME gpu_report_runner COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/gpu_report/runner.sh)

find_path(DOCTEST_INCLUDE_DIR doctest/doctest.h)
if(NOT DOCTEST_INCLUDE_DIR)
  message(STATUS "doctest was not found, so all tests but the conformance cases and the examples are left out")
  return()
endif()
target_include_directories(test_settings SYSTEM INTERFACE ${DOCTEST_INCLUDE_DIR})
target_compile_definitions(test_settings INTERFACE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)

add_library(reference STATIC support/ctc_reference.cpp support/naive.cpp support/reference.cpp)
target_compile_options(reference PRIVATE -O2)
add_library(test_main STATIC support/main.cpp)
target_link_libraries(test_main PUBLIC reference)

function(phasor_add_test name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test_main)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

add_library(sanitized INTERFACE)
# Traps and out-of-line checks compile a third faster than reports and inline checks. A null pointer faults by itself.
# Line numbers would cost a tenth more: configure with -DCMAKE_CXX_FLAGS=-g1 when a report needs them.
target_compile_options(sanitized INTERFACE
  -fsanitize=address,undefined -fno-sanitize=null,vptr -fsanitize-undefined-trap-on-error
  $<$<CXX_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=0>)
target_link_options(sanitized INTERFACE -fsanitize=address,undefined)

# ---- The same cases on the host and on a GPU, a few files to a program.

if(CMAKE_CUDA_COMPILER)
  add_library(gpu_test_main STATIC support/gpu_main.cpp)
  target_link_libraries(gpu_test_main PUBLIC reference CUDA::cufft PRIVATE CUDA::toolkit)
endif()

# Each file is a test of its own, and must hold at least one case.
function(phasor_add_program executor program extension)
  phasor_unite(source ${executor}_${program}.${extension} ${ARGN})
  add_executable(${executor}_${program} ${source})
  foreach(file IN LISTS ARGN)
    cmake_path(GET file STEM stem)
    if(executor STREQUAL "cuda")
      phasor_add_gpu_test(cuda_${stem} cuda_${program} --source-file=*/${file})
    else()
      add_test(NAME ${executor}_${stem} COMMAND ${executor}_${program} --source-file=*/${file})
    endif()
    if(executor STREQUAL "emulated")
      phasor_add_to_suite(emulator emulated_${stem} emulated_${program})
    endif()
    set_tests_properties(${executor}_${stem} PROPERTIES FAIL_REGULAR_EXPRESSION "test cases: +0 ")
  endforeach()
endfunction()

# A program that only the target `sweep` builds and runs.
function(phasor_add_sweep sweep name source)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE test_main)
  add_custom_target(run_${name} COMMAND ${name} --minimal)
  add_dependencies(${sweep} run_${name})
endfunction()

function(phasor_add_cases program)
  cmake_parse_arguments(PARSE_ARGV 1 only "" "" "BOTH;HOST;CUDA")
  list(TRANSFORM only_UNPARSED_ARGUMENTS REPLACE "(.+)" "cases/\\1.cpp" OUTPUT_VARIABLE cases)
  list(APPEND cases ${only_BOTH})
  phasor_add_program(host ${program} cpp ${cases} ${only_HOST})
  target_link_libraries(host_${program} PRIVATE test_main)
  if(CMAKE_CUDA_COMPILER)
    set(cuda_cases ${cases} ${only_CUDA})
    if(PHASOR_HURRY_CASES) # the emulator runs the first, and the conformance cases take the others' kernels through nvcc
      list(FILTER cuda_cases EXCLUDE REGEX "/(compositions|complex_signals|convolution|features|sorting).cpp")
    endif()
    phasor_add_program(cuda ${program} cu ${cuda_cases})
    target_link_libraries(cuda_${program} PRIVATE gpu_test_main)
    phasor_hurry_without_gpu(cuda_${program})
    phasor_hurry_if_asked(cuda_${program})
  endif()

  phasor_unite(source emulated_${program}.cpp ${cases})
  phasor_add_sweep(every_case_emulated emulated_${program} ${source})
  target_link_libraries(emulated_${program} PRIVATE emulator sanitized)
endfunction()

phasor_add_cases(arrays elementwise elementwise_gradients index_views reductions shapes special_functions
                 HOST unit/derivatives.cpp unit/numbers.cpp unit/precision.cpp unit/benchmark.cpp unit/timings.cpp
                 CUDA unit/benchmark.cpp)
phasor_add_cases(composed convolution fusion masks transforms_nd HOST unit/formulas.cpp CUDA cases/compositions.cpp)
phasor_add_cases(spectral adjoints fixed_lengths frame_range registry stft streaming transforms
                 HOST docs/benchmarking.cpp docs/guide_snippets.cpp docs/snippets.cpp
                 CUDA cuda/runtime.cu docs/quickstart.cu)
phasor_add_cases(frames layouts sharing within_frames BOTH docs/new_operation.cpp)
phasor_add_cases(time across_frames accumulations gradients)
phasor_add_cases(speech ctc features ragged stft_loss HOST unit/speech.cpp)
phasor_add_cases(filters complex_signals gradient_filters iir resampling)
phasor_add_cases(indexed gathers gradient_views matrices medians sorting)
target_compile_options(emulated_spectral PRIVATE -Og) # it takes longer to run than to optimise

# ---- The emulator: what only it can show, and the cases in which sizes overflow or an expression outlives its operands.

phasor_add_program(emulated kernels cpp emulated/barriers.cpp emulated/kernels.cpp emulated/large.cpp)
phasor_add_program(emulated planner cpp cases/compositions.cpp cases/shapes.cpp)
foreach(program emulated_kernels emulated_planner)
  target_link_libraries(${program} PRIVATE test_main emulator sanitized)
endforeach()

# ---- Sweeps that are too long for CI.

add_custom_target(more_compositions)
foreach(seed RANGE 6 76 5)
  foreach(test emulated_compositions_${seed} host_compositions_${seed})
    phasor_add_sweep(more_compositions ${test} cases/compositions.cpp)
    target_compile_definitions(${test} PRIVATE FIRST_SEED=${seed} SEEDS=5)
  endforeach()
  target_link_libraries(emulated_compositions_${seed} PRIVATE emulator)
endforeach()

add_custom_target(more_gradients)
phasor_add_sweep(more_gradients linear_gradients unit/linear_gradients.cpp)
phasor_add_sweep(more_gradients gradient_view_sweeps unit/gradient_view_sweeps.cpp)
foreach(seed RANGE 0 21 3)
  foreach(test emulated_gradient_chains_${seed} host_gradient_chains_${seed})
    phasor_add_sweep(more_gradients ${test} cases/gradient_chains.cpp)
    target_compile_definitions(${test} PRIVATE FIRST_SEED=${seed} SEEDS=3)
  endforeach()
  target_link_libraries(emulated_gradient_chains_${seed} PRIVATE emulator)
endforeach()

add_custom_target(every_length)
foreach(part RANGE 15)
  phasor_add_sweep(every_length every_length_${part} emulated/every_length.cpp)
  target_compile_definitions(every_length_${part} PRIVATE PART=${part} PARTS=16)
  target_link_libraries(every_length_${part} PRIVATE emulator sanitized)
endforeach()

# ---- Tests of no one executor.

phasor_add_test(concurrency unit/concurrency.cpp)
target_compile_options(concurrency PRIVATE -fsanitize=thread -g1)
target_link_options(concurrency PRIVATE -fsanitize=thread)

phasor_add_test(fast_math unit/fast_math.cpp)
target_compile_options(fast_math PRIVATE -O2 -ffast-math
  "$<$<CXX_COMPILER_ID:Clang>:-Wno-unknown-warning-option;-Wno-nan-infinity-disabled>")
target_link_options(fast_math PRIVATE -ffast-math)

phasor_add_test(allocations unit/allocations.cpp)

phasor_add_test(native_bits unit/native_bits.cpp)
target_compile_options(native_bits PRIVATE -O2 -march=native)

phasor_add_test(host_vectors unit/host_vectors.cpp)
target_compile_options(host_vectors PRIVATE -O2)

add_library(plugin OBJECT unit/plugin.cpp)
set_target_properties(plugin PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
add_library(first_plugin MODULE $<TARGET_OBJECTS:plugin>)
add_library(second_plugin MODULE $<TARGET_OBJECTS:plugin>)
phasor_add_test(shared_libraries unit/shared_libraries.cpp)
set_target_properties(shared_libraries PROPERTIES ENABLE_EXPORTS ON)
target_link_libraries(shared_libraries PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(shared_libraries PRIVATE
  FIRST_PLUGIN="$<TARGET_FILE:first_plugin>" SECOND_PLUGIN="$<TARGET_FILE:second_plugin>")
add_dependencies(shared_libraries first_plugin second_plugin)

phasor_add_test(host_compositions cases/compositions.cpp)

phasor_add_test(host_gradient_chains cases/gradient_chains.cpp)
phasor_add_to_suite(slow host_gradient_chains host_gradient_chains)
phasor_add_test(gradient_tape unit/gradient_tape.cpp)
phasor_add_to_suite(slow gradient_tape gradient_tape)

foreach(test allocations concurrency fast_math host_compositions host_vectors native_bits)
  phasor_add_to_suite(slow ${test} ${test})
endforeach()


phasor_add_test(docs_cookbook docs/cookbook.cpp)
add_executable(docs_quickstart docs/quickstart_host.cpp)
add_test(NAME docs_quickstart COMMAND docs_quickstart)
set_tests_properties(docs_quickstart PROPERTIES PASS_REGULAR_EXPRESSION "^.126, 257., with a DC bin of 128\n$")

add_test(NAME docs_are_compiled
         COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/docs/check_snippets.cmake)
add_test(NAME docs_links
         COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/docs/check_links.cmake)

add_test(NAME docs_workload_compiles WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
         COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -Iinclude -Ibench -fsyntax-only bench/workloads/custom.cpp)

if(CMAKE_CUDA_COMPILER)
  add_subdirectory(cuda)
  add_executable(cuda_stopwatch cuda/stopwatch.cu)
  target_link_libraries(cuda_stopwatch PRIVATE gpu_test_main)
  phasor_wrap(cuda_stopwatch cudaEventCreate cudaEventDestroy cudaEventElapsedTime cudaFreeHost cudaHostAlloc
              cudaLaunchKernel)
  phasor_add_gpu_test(cuda_stopwatch cuda_stopwatch)
  phasor_hurry_without_gpu(cuda_stopwatch)
endif()
add_subdirectory(interop)
add_subdirectory(must_not_compile)
