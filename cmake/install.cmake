include(CMakePackageConfigHelpers)

set(weft_config_dir ${CMAKE_INSTALL_DATADIR}/cmake/weft)

install(DIRECTORY include/weft TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(TARGETS weft weft_native EXPORT weftTargets)
install(EXPORT weftTargets NAMESPACE weft:: DESTINATION ${weft_config_dir})

# A fetched xsimd exists nowhere else, so its headers go with weft's.
if(WEFT_FETCHED_xsimd)
  FetchContent_GetProperties(xsimd SOURCE_DIR xsimd_source)
  install(DIRECTORY ${xsimd_source}/include/xsimd TYPE INCLUDE)
  install(FILES ${xsimd_source}/LICENSE TYPE DOC RENAME LICENSE-xsimd)
endif()

configure_package_config_file(cmake/weftConfig.cmake.in weftConfig.cmake
  INSTALL_DESTINATION ${weft_config_dir})
write_basic_package_version_file(weftConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES ${PROJECT_BINARY_DIR}/weftConfig.cmake ${PROJECT_BINARY_DIR}/weftConfigVersion.cmake
  cmake/components.cmake cmake/mend_xsimd.cmake DESTINATION ${weft_config_dir})
