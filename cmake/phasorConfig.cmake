# find_package(phasor [COMPONENTS cufft]) gives phasor::phasor, and phasor::cufft where there is a CUDA Toolkit.
if(NOT TARGET phasor::phasor)
  include("${CMAKE_CURRENT_LIST_DIR}/phasorTargets.cmake")
  include("${CMAKE_CURRENT_LIST_DIR}/phasorUsage.cmake")
  phasor_complete_targets(phasor::phasor)
endif()

foreach(phasor_component IN LISTS phasor_FIND_COMPONENTS)
  if(TARGET phasor::${phasor_component})
    set(phasor_${phasor_component}_FOUND TRUE)
  elseif(phasor_FIND_REQUIRED_${phasor_component})
    set(phasor_FOUND FALSE)
    set(phasor_NOT_FOUND_MESSAGE
        "There is no phasor::${phasor_component}. The only component is cufft, which needs the CUDA Toolkit.")
  endif()
endforeach()
