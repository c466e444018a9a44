set(source ${CMAKE_CURRENT_SOURCE_DIR}/mistakes.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
set(flags -std=c++20 -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/tests)

# Without a mistake the file compiles, so each failure below is that mistake's.
# They share its precompiled header.
add_library(no_mistake OBJECT ${source})
target_compile_definitions(no_mistake PRIVATE PHASOR_TEST_EMULATOR)
target_precompile_headers(no_mistake PRIVATE ../support/executor.hpp)
set(header ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/no_mistake.dir/cmake_pch.hxx)
# GCC silently ignores a precompiled header that was built with other macros.
set(macros "-D$<JOIN:$<TARGET_PROPERTY:no_mistake,COMPILE_DEFINITIONS>,$<SEMICOLON>-D>")

file(STRINGS ${source} mistakes REGEX "^#(el)?if defined")
foreach(line IN LISTS mistakes)
  string(REGEX MATCH "defined\\(([A-Z_]+)\\) +// (.*)" matched "${line}")
  set(mistake ${CMAKE_MATCH_1})
  set(expected "${CMAKE_MATCH_2}")
  if(NOT mistake MATCHES "^NVCC_")
    set(command ${CMAKE_CXX_COMPILER} ${flags} ${macros} -include ${header} -fsyntax-only
                -Werror=deprecated-declarations)
    set(most_lines $<$<STREQUAL:${CMAKE_CXX_COMPILER_ID},GNU>:30>)
  elseif(CMAKE_CUDA_COMPILER)
    set(command ${CMAKE_CUDA_COMPILER} ${flags} -x cu -ptx -o ${mistake}.ptx)
    set(most_lines "")
  else()
    continue()
  endif()
  string(TOLOWER refuses_${mistake} name)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} "-DCOMMAND=${command};-D${mistake};${source}" "-DEXPECTED=${expected}"
                                -DMOST_LINES=${most_lines} -P ${CMAKE_CURRENT_SOURCE_DIR}/expect_error.cmake)
  phasor_add_to_suite(slow ${name} no_mistake)
endforeach()
