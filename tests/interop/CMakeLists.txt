# Each file is built if its header is there: for the host, where Thrust's "device" is the CPU, and for the GPU.
set(sources)

find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h)
if(DLPACK_INCLUDE_DIR)
  list(APPEND sources dlpack.cpp)
  include_directories(SYSTEM ${DLPACK_INCLUDE_DIR})
else()
  message(STATUS "dlpack.h was not found, so its tests are left out")
endif()

if(CMAKE_CUDA_COMPILER)
  phasor_add_program(cuda interop cu ${sources} cufft_types.cpp mdspan.cpp thrust.cpp)
  target_link_libraries(cuda_interop PRIVATE gpu_test_main)
  phasor_hurry_without_gpu(cuda_interop)

  list(APPEND sources cufft_types.cpp mdspan.cpp thrust.cpp)
  find_path(NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH)
  if(NVTX_INCLUDE_DIR)
    list(APPEND sources nvtx.cpp)
  endif()
  list(TRANSFORM CUDAToolkit_INCLUDE_DIRS APPEND /cccl OUTPUT_VARIABLE cccl) # where CUDA 13 has Thrust
endif()

if(sources)
  phasor_add_program(host interop cpp ${sources})
  target_compile_definitions(host_interop PRIVATE THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)
  target_compile_options(host_interop PRIVATE -fsanitize=address) # for ownership
  target_include_directories(host_interop SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${cccl})
  target_link_options(host_interop PRIVATE -fsanitize=address)
  target_link_libraries(host_interop PRIVATE test_main ${CMAKE_DL_LIBS})
endif()
