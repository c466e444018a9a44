add_executable(benchmark baseline.cu main.cu measure.cu)
target_compile_options(benchmark PRIVATE -O2)
target_link_libraries(benchmark PRIVATE phasor::phasor CUDA::cufft)
