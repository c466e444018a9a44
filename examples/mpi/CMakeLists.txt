cmake_minimum_required(VERSION 3.25)
set(CMAKE_BUILD_TYPE Release CACHE STRING "Debug or Release")
project(mpi_denoise LANGUAGES CXX)

set(MPI_CXX_SKIP_MPICXX ON) # only the C interface is used
find_package(MPI REQUIRED)
add_subdirectory(../.. phasor)

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  set_source_files_properties(denoiser.cpp PROPERTIES LANGUAGE CUDA)
endif()

add_library(denoiser OBJECT denoiser.cpp)
target_link_libraries(denoiser PUBLIC phasor::phasor)

add_executable(mpi_denoise main.cpp)
target_link_libraries(mpi_denoise PRIVATE denoiser MPI::MPI_CXX)
