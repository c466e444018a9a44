# The installed package, and the archive of it that CPack makes. Both are the same for every machine.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/phasor)
write_basic_package_version_file(phasorConfigVersion.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)

install(DIRECTORY include/phasor TYPE INCLUDE)
install(TARGETS phasor EXPORT phasorTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT phasorTargets NAMESPACE phasor:: DESTINATION ${package_dir})
install(FILES cmake/phasorConfig.cmake cmake/phasorUsage.cmake ${PROJECT_BINARY_DIR}/phasorConfigVersion.cmake
        DESTINATION ${package_dir})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/phasor)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME phasor-${PROJECT_VERSION})
  include(CPack)
endif()
