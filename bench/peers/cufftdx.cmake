# Adds the cuFFTDx peer to bench_cuda if the package is installed: by pip, or where MATHDX_ROOT says.
execute_process(COMMAND python3 -c "import nvidia.mathdx as package; print(list(package.__path__)[0])"
                OUTPUT_VARIABLE mathdx_package OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_path(MATHDX_INCLUDE_DIR cufftdx.hpp HINTS ${MATHDX_ROOT} ENV MATHDX_ROOT ${mathdx_package} PATH_SUFFIXES include)
if(NOT MATHDX_INCLUDE_DIR)
  message(STATUS "nvidia-mathdx was not found, so bench_cufftdx is left out")
  return()
endif()

# cuFFTDx is compiled for one architecture.
set(architectures ${CMAKE_CUDA_ARCHITECTURES})
if(architectures STREQUAL "native")
  set(architectures ${CMAKE_CUDA_ARCHITECTURES_NATIVE})
endif()
string(REGEX MATCH "[0-9]+" architecture "${architectures}")
if(NOT architecture)
  message(STATUS "No one architecture was chosen, so bench_cufftdx is left out")
  return()
endif()

add_library(bench_cufftdx OBJECT peers/cufftdx_peer.cu)
target_compile_definitions(bench_cufftdx PUBLIC BENCH_CUFFTDX_SM=${architecture}0)
target_include_directories(bench_cufftdx SYSTEM PRIVATE ${MATHDX_INCLUDE_DIR} ${MATHDX_INCLUDE_DIR}/../external/cutlass/include)
set_target_properties(bench_cufftdx PROPERTIES CUDA_ARCHITECTURES ${architecture} COMPILE_OPTIONS -O2)
target_link_libraries(bench_cuda PRIVATE bench_cufftdx)
