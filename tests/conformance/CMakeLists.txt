option(PHASOR_CONFORMANCE_EVERY_LENGTH "Build the fused kernels that any folder of cases may need" OFF)

add_library(conformance_common STATIC runner/array.cpp runner/case.cpp runner/keys.cpp)

function(phasor_add_runner executor extension)
  phasor_unite(float ${executor}_float.${extension}
               runner/core_ops.cpp runner/convolution_ops.cpp runner/mask_ops.cpp runner/speech_ops.cpp
               runner/filter_ops.cpp runner/array_ops.cpp runner/matrix_ops.cpp runner/complex_ops.cpp runner/main.cpp)
  phasor_unite(double ${executor}_double.${extension} runner/core_ops.cpp runner/convolution_ops.cpp)
  set_source_files_properties(${float} PROPERTIES COMPILE_DEFINITIONS CONFORMANCE_REAL=float)
  set_source_files_properties(${double} PROPERTIES COMPILE_DEFINITIONS CONFORMANCE_REAL=double)
  add_executable(conformance_${executor} ${float} ${double})
  target_compile_definitions(conformance_${executor} PRIVATE
    CONFORMANCE_EVERY_LENGTH=$<BOOL:${PHASOR_CONFORMANCE_EVERY_LENGTH}>)
  target_link_libraries(conformance_${executor} PRIVATE conformance_common ${ARGN})
endfunction()

set(cases ${CMAKE_CURRENT_SOURCE_DIR}/cases)
phasor_add_runner(host cpp)
add_test(NAME conformance_host COMMAND conformance_host ${cases} results_host)

phasor_add_runner(emulated cpp emulator)
set_target_properties(conformance_emulated PROPERTIES EXCLUDE_FROM_ALL ON)
add_custom_target(run_conformance_emulated COMMAND conformance_emulated ${cases} results_emulated)
add_dependencies(every_case_emulated run_conformance_emulated)

if(CMAKE_CUDA_COMPILER)
  phasor_add_runner(cuda cu CUDA::cufft)
  phasor_hurry_without_gpu(conformance_cuda)
  phasor_hurry_if_asked(conformance_cuda)
  phasor_add_gpu_test(conformance_cuda conformance_cuda ${cases} results_cuda)
endif()
