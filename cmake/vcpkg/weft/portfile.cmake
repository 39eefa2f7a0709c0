# An overlay port: it builds the checkout that it is in, and downloads nothing.
get_filename_component(SOURCE_PATH "${CURRENT_PORT_DIR}/../../.." ABSOLUTE)
if(NOT EXISTS "${SOURCE_PATH}/include/weft/version.hpp")
  message(FATAL_ERROR "Use this port where it lies, with --overlay-ports=<weft>/cmake/vcpkg.")
endif()

# The other features only bring dependencies, which find_package(weft) looks for.
vcpkg_check_features(OUT_FEATURE_OPTIONS options FEATURES compiled WEFT_BUILD_LIBRARY)
if(NOT WEFT_BUILD_LIBRARY)
  set(VCPKG_BUILD_TYPE release)
endif()

vcpkg_cmake_configure(SOURCE_PATH "${SOURCE_PATH}"
  OPTIONS ${options} -DWEFT_BUILD_TESTS=OFF -DWEFT_BUILD_EXAMPLES=OFF -DWEFT_LIBZIP_PACKAGE=ON)
vcpkg_cmake_install()
vcpkg_cmake_config_fixup(CONFIG_PATH share/cmake/weft)
foreach(prefix "${CURRENT_PACKAGES_DIR}" "${CURRENT_PACKAGES_DIR}/debug")
  if(EXISTS "${prefix}/share/pkgconfig")
    file(MAKE_DIRECTORY "${prefix}/lib")
    file(RENAME "${prefix}/share/pkgconfig" "${prefix}/lib/pkgconfig")
  endif()
endforeach()
vcpkg_fixup_pkgconfig()
vcpkg_copy_pdbs()

file(REMOVE_RECURSE "${CURRENT_PACKAGES_DIR}/debug/include" "${CURRENT_PACKAGES_DIR}/debug/share"
  "${CURRENT_PACKAGES_DIR}/share/doc")
file(INSTALL "${CURRENT_PORT_DIR}/usage" DESTINATION "${CURRENT_PACKAGES_DIR}/share/${PORT}")
vcpkg_install_copyright(FILE_LIST "${SOURCE_PATH}/LICENSE")
