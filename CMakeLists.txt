cmake_minimum_required(VERSION 3.21)
project(weft VERSION 0.1.0 DESCRIPTION "A fast header-only tensor library" LANGUAGES CXX)

option(WEFT_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(WEFT_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The type of build" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
weft_require(xsimd)
include(cmake/mend_xsimd.cmake)
find_package(Threads REQUIRED)

add_library(weft INTERFACE)
add_library(weft::weft ALIAS weft)
target_compile_features(weft INTERFACE cxx_std_20)
target_include_directories(weft INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# An installed weft finds xsimd again in weftConfig.cmake.
target_link_libraries(weft INTERFACE $<BUILD_INTERFACE:xsimd> Threads::Threads)

# weft with the instruction set of the machine that compiles it.
add_library(weft_native INTERFACE)
add_library(weft::native ALIAS weft_native)
set_target_properties(weft_native PROPERTIES EXPORT_NAME native)
target_link_libraries(weft_native INTERFACE weft)
target_compile_options(weft_native INTERFACE
  $<$<COMPILE_LANG_AND_ID:CXX,GNU,Clang,AppleClang,IntelLLVM>:-march=native>)

if(WEFT_INSTALL)
  include(cmake/install.cmake)
endif()
if(WEFT_BUILD_EXAMPLES OR WEFT_BUILD_TESTS OR WEFT_BUILD_BENCHMARKS)
  include(cmake/warnings.cmake)
endif()
if(WEFT_BUILD_EXAMPLES OR WEFT_BUILD_TESTS)
  add_subdirectory(examples)
endif()
if(WEFT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(WEFT_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
