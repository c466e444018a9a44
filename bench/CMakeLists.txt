add_library(workloads OBJECT main.cu)
phasor_forbid_spills(workloads)

add_executable(benchmark baseline.cu measure.cu)
foreach(target workloads benchmark)
  target_compile_options(${target} PRIVATE -O2)
  target_link_libraries(${target} PRIVATE phasor::phasor CUDA::cufft)
endforeach()
target_link_libraries(benchmark PRIVATE workloads)
