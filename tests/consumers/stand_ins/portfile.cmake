# Stands in for the vcpkg port whose folder it is put in, and leaves the files to Debian's package.
set(VCPKG_POLICY_EMPTY_PACKAGE enabled)

# vcpkg's libzip is linked through its CMake package. The definition shows that it was.
if(PORT STREQUAL libzip)
  file(WRITE "${CURRENT_PACKAGES_DIR}/share/libzip/libzip-config.cmake" [[
add_library(libzip::zip INTERFACE IMPORTED)
target_link_libraries(libzip::zip INTERFACE zip)
target_compile_definitions(libzip::zip INTERFACE FROM_LIBZIP_PACKAGE)
]])
endif()
