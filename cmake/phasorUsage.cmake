# What depends on the user's CMake and machine, and so is decided when phasor is used and not when it is installed.
# BUILD_INTERFACE keeps each such choice out of the exported target.
function(phasor_complete_targets target)
  if(CMAKE_VERSION VERSION_LESS 3.25.2) # which does not know that nvcc has C++20
    target_compile_options(${target} INTERFACE $<BUILD_INTERFACE:$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>>)
  else()
    # CUDA may be enabled in some directories only, and the feature is an error in the others.
    target_compile_features(${target} INTERFACE $<BUILD_INTERFACE:$<$<CUDA_COMPILER_ID:NVIDIA,Clang>:cuda_std_20>>)
  endif()

  if(CMAKE_CXX_COMPILER_LOADED) # FindThreads needs it, and a project of CUDA alone gets threads from nvcc
    find_package(Threads REQUIRED)
    target_link_libraries(${target} INTERFACE $<BUILD_INTERFACE:Threads::Threads>)
  endif()

  # The search is cached, so if CUDA has yet to be enabled it must find the toolkit of the compiler that will be.
  foreach(nvcc "${CMAKE_CUDA_COMPILER}" "$ENV{CUDACXX}")
    if(IS_ABSOLUTE "${nvcc}" AND NOT CMAKE_CUDA_COMPILER_LOADED AND NOT DEFINED CUDAToolkit_ROOT)
      get_filename_component(CUDAToolkit_ROOT "${nvcc}/../.." ABSOLUTE)
    endif()
  endforeach()
  find_package(CUDAToolkit QUIET)
  if(TARGET CUDA::cufft AND NOT TARGET phasor::cufft)
    add_library(phasor::cufft INTERFACE IMPORTED)
    target_link_libraries(phasor::cufft INTERFACE phasor::phasor CUDA::cufft)
    if(NOT target MATCHES "::") # an installed target is visible only where it is found
      set_target_properties(phasor::cufft PROPERTIES IMPORTED_GLOBAL ON)
    endif()
  endif()
endfunction()
