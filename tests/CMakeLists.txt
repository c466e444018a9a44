find_path(DOCTEST_INCLUDE_DIR doctest/doctest.h REQUIRED)

add_library(test_settings INTERFACE)
target_include_directories(test_settings INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(test_settings SYSTEM INTERFACE ${DOCTEST_INCLUDE_DIR})
target_compile_definitions(test_settings INTERFACE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_link_libraries(test_settings INTERFACE phasor::phasor)
link_libraries(test_settings)

add_library(reference STATIC support/ctc_reference.cpp support/naive.cpp support/reference.cpp)
target_compile_options(reference PRIVATE -O2)
add_library(test_main STATIC support/main.cpp)
target_link_libraries(test_main PUBLIC reference)

function(phasor_add_test name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test_main)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

# ---- The emulator, and the sanitizers that its tests run under.

add_library(sanitized INTERFACE)
# Traps and out-of-line checks compile a third faster than reports and inline checks. A null pointer faults by itself.
# Line numbers would cost a tenth more: configure with -DCMAKE_CXX_FLAGS=-g1 when a report needs them.
target_compile_options(sanitized INTERFACE
  -fsanitize=address,undefined -fno-sanitize=null,vptr -fsanitize-undefined-trap-on-error
  $<$<CXX_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=0>)
target_link_options(sanitized INTERFACE -fsanitize=address,undefined)

add_library(emulator STATIC emulator/block.cpp emulator/executor.cpp emulator/fiber.cpp)
target_compile_options(emulator PRIVATE -O2)
target_compile_definitions(emulator PUBLIC PHASOR_TEST_EMULATOR)

# ---- The same cases on each executor, a few files to a program.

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
    set_tests_properties(${executor}_${stem} PROPERTIES FAIL_REGULAR_EXPRESSION "test cases: +0 ")
  endforeach()
endfunction()

function(phasor_add_cases program)
  cmake_parse_arguments(PARSE_ARGV 1 only "" "" "HOST;EMULATED;CUDA")
  list(TRANSFORM only_UNPARSED_ARGUMENTS REPLACE "(.+)" "cases/\\1.cpp" OUTPUT_VARIABLE cases)
  phasor_add_program(host ${program} cpp ${cases} ${only_HOST})
  target_link_libraries(host_${program} PRIVATE test_main)
  target_compile_options(host_${program} PRIVATE -Og)
  phasor_add_program(emulated ${program} cpp ${cases} ${only_EMULATED})
  target_link_libraries(emulated_${program} PRIVATE test_main emulator sanitized)
  if(CMAKE_CUDA_COMPILER)
    phasor_add_program(cuda ${program} cu ${cases} ${only_CUDA})
    target_link_libraries(cuda_${program} PRIVATE gpu_test_main)
    phasor_hurry_without_gpu(cuda_${program})
  endif()
endfunction()

phasor_add_cases(arrays elementwise index_views reductions shapes HOST unit/numbers.cpp)
phasor_add_cases(composed compositions convolution fusion masks transforms_nd HOST unit/formulas.cpp)
phasor_add_cases(spectral adjoints fixed_lengths frame_range registry stft streaming transforms
                 HOST docs/snippets.cpp EMULATED emulated/kernels.cpp emulated/large.cpp CUDA cuda/runtime.cu docs/quickstart.cu)
phasor_add_cases(speech ctc features ragged HOST unit/speech.cpp)
target_compile_options(emulated_spectral PRIVATE -Og) # it takes longer to run than to optimise

# ---- Sweeps that are too long for `make test`.

add_custom_target(more_compositions)
foreach(seed RANGE 5 75 5)
  add_executable(emulated_compositions_${seed} EXCLUDE_FROM_ALL cases/compositions.cpp)
  add_executable(host_compositions_${seed} EXCLUDE_FROM_ALL cases/compositions.cpp)
  target_link_libraries(emulated_compositions_${seed} PRIVATE emulator)
  foreach(test emulated_compositions_${seed} host_compositions_${seed})
    target_compile_definitions(${test} PRIVATE FIRST_SEED=${seed} SEEDS=5)
    target_link_libraries(${test} PRIVATE test_main)
    add_custom_target(run_${test} COMMAND ${test} --minimal)
    add_dependencies(more_compositions run_${test})
  endforeach()
endforeach()

add_custom_target(every_length)
foreach(part RANGE 15)
  add_executable(every_length_${part} EXCLUDE_FROM_ALL emulated/every_length.cpp)
  target_compile_definitions(every_length_${part} PRIVATE PART=${part} PARTS=16)
  target_link_libraries(every_length_${part} PRIVATE test_main emulator sanitized)
  add_custom_target(run_every_length_${part} COMMAND every_length_${part} --minimal)
  add_dependencies(every_length run_every_length_${part})
endforeach()

# ---- Tests of no one executor.

phasor_add_test(concurrency unit/concurrency.cpp)
target_compile_options(concurrency PRIVATE -fsanitize=thread -g1)
target_link_options(concurrency PRIVATE -fsanitize=thread)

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

add_test(NAME docs_are_compiled
         COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/docs/check_snippets.cmake)

add_test(NAME docs_workload_compiles WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
         COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -Iinclude -Ibench -fsyntax-only bench/workloads/custom.cpp)

foreach(example denoise neural_field vocoder)
  if(TARGET ${example})
    add_test(NAME example_${example} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/examples/${example}.sh $<TARGET_FILE:${example}>)
  endif()
endforeach()

add_subdirectory(conformance)
add_subdirectory(interop)
add_subdirectory(must_not_compile)
