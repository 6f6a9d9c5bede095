# `cmake --install`: headers, the library, the CMake package and tessel.pc.

include(CMakePackageConfigHelpers)
set(tessel_package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tessel)

install(TARGETS tessel tessel-ptx tessel-msl EXPORT tessel)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)

install(EXPORT tessel NAMESPACE tessel:: FILE tessel-targets.cmake
  DESTINATION ${tessel_package_dir})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/tessel-config-version.cmake
  COMPATIBILITY SameMajorVersion)
install(FILES
  ${CMAKE_CURRENT_LIST_DIR}/tessel-config.cmake
  ${PROJECT_BINARY_DIR}/tessel-config-version.cmake
  DESTINATION ${tessel_package_dir})

# tessel.pc names its folders relative to itself, so it holds under any `--prefix`.
file(RELATIVE_PATH tessel_pc_to_include
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN tessel_link_libraries " " tessel_pc_libraries)
configure_file(${CMAKE_CURRENT_LIST_DIR}/tessel.pc.in ${PROJECT_BINARY_DIR}/tessel.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tessel.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
