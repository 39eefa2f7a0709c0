include(CMakePackageConfigHelpers)

set(weft_config_dir ${CMAKE_INSTALL_DATADIR}/cmake/weft)

install(DIRECTORY include/weft TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(TARGETS weft weft_native EXPORT weftTargets)
if(WEFT_BUILD_LIBRARY)
  install(TARGETS weft_compiled EXPORT weftTargets)
endif()
install(EXPORT weftTargets NAMESPACE weft:: DESTINATION ${weft_config_dir})

# A fetched dependency exists nowhere else, so its headers go with weft's.
if(WEFT_FETCHED_xsimd)
  FetchContent_GetProperties(xsimd SOURCE_DIR xsimd_source)
  install(DIRECTORY ${xsimd_source}/include/xsimd TYPE INCLUDE)
  install(FILES ${xsimd_source}/LICENSE TYPE DOC RENAME LICENSE-xsimd)
endif()
if(WEFT_FETCHED_FastFloat)
  FetchContent_GetProperties(FastFloat SOURCE_DIR fast_float_source)
  install(DIRECTORY ${fast_float_source}/include/fast_float TYPE INCLUDE)
  install(FILES ${fast_float_source}/LICENSE-MIT TYPE DOC RENAME LICENSE-fast_float)
endif()

configure_package_config_file(cmake/weftConfig.cmake.in weftConfig.cmake
  INSTALL_DESTINATION ${weft_config_dir})
write_basic_package_version_file(weftConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES ${PROJECT_BINARY_DIR}/weftConfig.cmake ${PROJECT_BINARY_DIR}/weftConfigVersion.cmake
  cmake/components.cmake cmake/mend_xsimd.cmake DESTINATION ${weft_config_dir})

# The path is relative to the file, so that the prefix can be moved.
set(weft_pc_dir ${CMAKE_INSTALL_DATADIR}/pkgconfig)
file(RELATIVE_PATH weft_pc_to_prefix ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
cmake_path(APPEND weft_pc_includedir "\${prefix}" ${CMAKE_INSTALL_INCLUDEDIR})
if(NOT WEFT_FETCHED_xsimd)
  set(weft_pc_requires xsimd)
endif()
configure_file(cmake/weft.pc.in weft.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/weft.pc DESTINATION ${weft_pc_dir})
if(WEFT_BUILD_LIBRARY)
  cmake_path(APPEND weft_pc_libdir "\${prefix}" ${CMAKE_INSTALL_LIBDIR})
  configure_file(cmake/weft-compiled.pc.in weft-compiled.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/weft-compiled.pc DESTINATION ${weft_pc_dir})
endif()
install(FILES cmake/weft_gdb.py DESTINATION ${CMAKE_INSTALL_DATADIR}/weft)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME weft-${PROJECT_VERSION})
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_SOURCE_IGNORE_FILES /build/ "/[.]git/")
  include(CPack)
endif()
