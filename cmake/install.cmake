# The headers, and package files for CMake and pkg-config that still work after the prefix is moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/fastrope)

install(DIRECTORY include/ TYPE INCLUDE COMPONENT library)
install(FILES LICENSE CHANGELOG.md TYPE DOC COMPONENT library)
install(TARGETS fastrope EXPORT fastrope INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT fastrope FILE fastrope-targets.cmake NAMESPACE fastrope:: DESTINATION ${package_folder}
        COMPONENT library)
file(CONFIGURE OUTPUT package/fastrope-config.cmake @ONLY CONTENT [[
include(${CMAKE_CURRENT_LIST_DIR}/fastrope-targets.cmake)
if(CMAKE_C_COMPILER_LOADED AND NOT CMAKE_CXX_COMPILER_LOADED)
  enable_language(CXX)
endif()
if(CMAKE_CXX_COMPILER_LOADED AND CMAKE_VERSION VERSION_GREATER_EQUAL 3.18)
  include(${CMAKE_CURRENT_LIST_DIR}/fastrope-c.cmake)
endif()
]])
write_basic_package_version_file(${PROJECT_BINARY_DIR}/fastrope-config-version.cmake
                                 COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES ${PROJECT_BINARY_DIR}/package/fastrope-config.cmake
              ${PROJECT_BINARY_DIR}/fastrope-config-version.cmake cmake/fastrope-c.cmake
        DESTINATION ${package_folder} COMPONENT library)

file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(CONFIGURE OUTPUT fastrope.pc @ONLY CONTENT [[
includedir=${pcfiledir}/@to_headers@

Name: fastrope
Description: @PROJECT_DESCRIPTION@
Version: @PROJECT_VERSION@
Cflags: -I${includedir}
]])
install(FILES ${PROJECT_BINARY_DIR}/fastrope.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig
        COMPONENT library)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME fastrope-${PROJECT_VERSION})
  set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};fastrope;library;/")
  include(CPack)
endif()
