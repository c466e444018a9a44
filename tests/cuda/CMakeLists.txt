# GPU tests that need a process, or libraries, of their own. The linker's --wrap lets them watch calls and fail them.
function(phasor_wrap target)
  foreach(call IN LISTS ARGN)
    target_link_options(${target} PRIVATE LINKER:--wrap=${call})
  endforeach()
endfunction()

add_executable(cuda_faults faults.cu)
target_link_libraries(cuda_faults PRIVATE gpu_test_main)
phasor_wrap(cuda_faults cudaFuncGetAttributes cudaGetDriverEntryPointByVersion cudaLaunchKernel cudaSetDevice
            cudaStreamCreateWithFlags)
phasor_add_gpu_test(cuda_faults cuda_faults)

add_executable(cuda_shutdown shutdown.cu)
phasor_wrap(cuda_shutdown cudaFree cudaStreamSynchronize cudaThreadExchangeStreamCaptureMode)
phasor_add_gpu_test(cuda_shutdown cuda_shutdown)

add_library(cuda_plugin OBJECT plugin.cu)
set_target_properties(cuda_plugin PROPERTIES POSITION_INDEPENDENT_CODE ON)
foreach(plugin first_cuda_plugin second_cuda_plugin)
  add_library(${plugin} MODULE $<TARGET_OBJECTS:cuda_plugin>)
  set_target_properties(${plugin} PROPERTIES LINKER_LANGUAGE CUDA)
  target_link_libraries(${plugin} PRIVATE CUDA::cufft)
  phasor_wrap(${plugin} cudaLaunchKernel cufftCreate cufftDestroy cufftSetStream)
endforeach()
add_dependencies(gpu_tests cuda_plugin)
add_executable(cuda_libraries libraries.cu)
set_target_properties(cuda_libraries PROPERTIES ENABLE_EXPORTS ON)
target_link_libraries(cuda_libraries PRIVATE gpu_test_main ${CMAKE_DL_LIBS})
target_compile_definitions(cuda_libraries PRIVATE
  FIRST_PLUGIN="$<TARGET_FILE:first_cuda_plugin>" SECOND_PLUGIN="$<TARGET_FILE:second_cuda_plugin>")
add_dependencies(cuda_libraries first_cuda_plugin second_cuda_plugin)
phasor_add_gpu_test(cuda_libraries cuda_libraries)

foreach(target cuda_faults cuda_libraries cuda_plugin cuda_shutdown)
  phasor_hurry_without_gpu(${target})
endforeach()

add_test(NAME old_cuda_is_refused COMMAND ${CMAKE_CUDA_COMPILER} -std=c++20 -I${PROJECT_SOURCE_DIR}/include -DTOO_OLD
                                          -M ${CMAKE_CURRENT_SOURCE_DIR}/old_toolkit.cu)
set_tests_properties(old_cuda_is_refused PROPERTIES PASS_REGULAR_EXPRESSION "needs CUDA 12.5 or later")
