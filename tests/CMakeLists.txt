find_path(DOCTEST_INCLUDE_DIR doctest/doctest.h REQUIRED)

add_library(test_settings INTERFACE)
target_include_directories(test_settings INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(test_settings SYSTEM INTERFACE ${DOCTEST_INCLUDE_DIR})
target_compile_definitions(test_settings INTERFACE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_link_libraries(test_settings INTERFACE phasor::phasor)
link_libraries(test_settings)

add_library(reference STATIC support/reference.cpp)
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
target_compile_options(sanitized INTERFACE -fsanitize=address,undefined -fno-sanitize-recover=all -g1)
target_link_options(sanitized INTERFACE -fsanitize=address,undefined)

add_library(emulator STATIC emulator/block.cpp emulator/executor.cpp emulator/fiber.cpp)
target_compile_options(emulator PRIVATE -O2)
target_compile_definitions(emulator PUBLIC PHASOR_TEST_EMULATOR)

# ---- The same cases on each executor.

if(CMAKE_CUDA_COMPILER)
  add_library(gpu_test_main STATIC support/gpu_main.cu)
  target_link_libraries(gpu_test_main PUBLIC reference CUDA::cufft)
endif()

foreach(case elementwise fixed_lengths fusion index_views registry stft transforms)
  phasor_add_test(host_${case} cases/${case}.cpp)
  phasor_add_test(emulated_${case} cases/${case}.cpp)
  target_link_libraries(emulated_${case} PRIVATE emulator sanitized)
  if(CMAKE_CUDA_COMPILER)
    phasor_as_cuda(source cases/${case}.cpp)
    add_executable(cuda_${case} ${source})
    target_link_libraries(cuda_${case} PRIVATE gpu_test_main)
    phasor_add_gpu_test(cuda_${case} cuda_${case})
  endif()
endforeach()
target_link_libraries(host_transforms PRIVATE sanitized)
target_compile_options(host_registry PRIVATE -O1)

# ---- Tests of one executor, or of none.

foreach(case kernels large)
  phasor_add_test(emulated_${case} emulated/${case}.cpp)
  target_link_libraries(emulated_${case} PRIVATE emulator sanitized)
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
