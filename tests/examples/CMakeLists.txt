set(PHASOR_RECORDINGS "" CACHE STRING "Audio files that the denoiser must clean alike on a GPU and on the host")

if(CMAKE_CUDA_COMPILER)
  add_executable(if_gpu if_gpu.cpp)
  target_link_libraries(if_gpu PRIVATE CUDA::cudart)
endif()

# The examples use the host where there is no GPU, so on their own they would never report a skip.
function(phasor_add_gpu_example name example)
  phasor_add_gpu_test(cuda_${name} if_gpu ${ARGN})
  add_dependencies(gpu_tests ${example})
endfunction()

foreach(example denoise mask_sweep neural_field time_stretch train_mask vocoder)
  if(TARGET ${example})
    set(command ${CMAKE_CURRENT_SOURCE_DIR}/${example}.sh $<TARGET_FILE:${example}>)
    add_test(NAME example_${example} COMMAND ${command})
    phasor_add_to_suite(example example_${example} ${example})
    set_tests_properties(example_${example} PROPERTIES ENVIRONMENT CUDA_VISIBLE_DEVICES=-1)
    if(CMAKE_CUDA_COMPILER)
      phasor_add_gpu_example(${example} ${example} ${command})
    endif()
  endif()
endforeach()

add_test(NAME make_keeps_paths COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/make_paths.sh ${PROJECT_SOURCE_DIR}/Makefile)

if(TARGET denoise)
  add_test(NAME example_denoise_files COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/files.sh $<TARGET_FILE:denoise> --reduction 0)
  add_test(NAME example_vocoder_files COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/files.sh $<TARGET_FILE:vocoder> --iterations 0)
  foreach(example denoise vocoder)
    phasor_add_to_suite(example example_${example}_files ${example})
  endforeach()
  if(CMAKE_CUDA_COMPILER)
    phasor_add_gpu_example(denoise_matches_host denoise ${CMAKE_CURRENT_SOURCE_DIR}/gpu_matches_host.sh
                           $<TARGET_FILE:denoise> ${PHASOR_RECORDINGS})
  endif()
endif()

if(CMAKE_CUDA_COMPILER)
  phasor_add_gpu_example(synthesis synthesis $<TARGET_FILE:synthesis>)
endif()
