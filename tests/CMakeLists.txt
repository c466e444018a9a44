find_path(DOCTEST_INCLUDE_DIR doctest/doctest.h REQUIRED)

add_library(test_settings INTERFACE)
target_include_directories(test_settings INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(test_settings SYSTEM INTERFACE ${DOCTEST_INCLUDE_DIR})
target_compile_definitions(test_settings INTERFACE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_link_libraries(test_settings INTERFACE phasor::phasor)
link_libraries(test_settings)

add_library(reference STATIC support/naive.cpp support/reference.cpp)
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
target_compile_options(sanitized INTERFACE
  -fsanitize=address,undefined -fno-sanitize=null,vptr -fsanitize-undefined-trap-on-error -g1
  $<$<CXX_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=0>)
target_link_options(sanitized INTERFACE -fsanitize=address,undefined)

add_library(emulator STATIC emulator/block.cpp emulator/executor.cpp emulator/fiber.cpp)
target_compile_options(emulator PRIVATE -O2)
target_compile_definitions(emulator PUBLIC PHASOR_TEST_EMULATOR)

# ---- The same cases on each executor.

if(CMAKE_CUDA_COMPILER)
  add_library(gpu_test_main STATIC support/gpu_main.cu)
  target_link_libraries(gpu_test_main PUBLIC reference CUDA::cufft)
endif()

foreach(case adjoints compositions elementwise fixed_lengths fusion index_views masks reductions registry shapes stft
             streaming transforms)
  phasor_add_test(host_${case} cases/${case}.cpp)
  phasor_add_test(emulated_${case} cases/${case}.cpp)
  target_link_libraries(emulated_${case} PRIVATE emulator sanitized)
  if(CMAKE_CUDA_COMPILER)
    phasor_as_cuda(source cases/${case}.cpp)
    add_executable(cuda_${case} ${source})
    target_link_libraries(cuda_${case} PRIVATE gpu_test_main)
    phasor_hurry_without_gpu(cuda_${case})
    phasor_add_gpu_test(cuda_${case} cuda_${case})
  endif()
endforeach()
target_link_libraries(host_transforms PRIVATE sanitized)

# ---- Tests of one executor, or of none.

foreach(case kernels large)
  phasor_add_test(emulated_${case} emulated/${case}.cpp)
  target_link_libraries(emulated_${case} PRIVATE emulator sanitized)
endforeach()

# These take longer to run than to optimise.
foreach(test host_registry host_stft emulated_kernels emulated_registry emulated_stft emulated_streaming)
  target_compile_options(${test} PRIVATE -Og)
endforeach()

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

if(CMAKE_CUDA_COMPILER)
  add_executable(cuda_runtime cuda/runtime.cu)
  target_link_libraries(cuda_runtime PRIVATE gpu_test_main)
  phasor_add_gpu_test(cuda_runtime cuda_runtime)
endif()

phasor_add_test(numbers unit/numbers.cpp)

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

phasor_add_test(docs_snippets docs/snippets.cpp)
add_test(NAME docs_are_compiled
         COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/docs/check_snippets.cmake)

if(TARGET denoise)
  add_test(NAME example_denoise COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/examples/denoise.sh $<TARGET_FILE:denoise>)
endif()

add_subdirectory(conformance)
add_subdirectory(must_not_compile)
