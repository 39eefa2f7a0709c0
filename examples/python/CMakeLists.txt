cmake_minimum_required(VERSION 3.21)
project(weft_example LANGUAGES CXX)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

# The weft that this example came with, or in a copy made elsewhere, an installed one.
if(EXISTS ${PROJECT_SOURCE_DIR}/../../include/weft/weft.hpp)
  add_subdirectory(../.. weft)
else()
  find_package(weft 0.3 REQUIRED)
endif()

# Without NOMINSIZE, nanobind would have the kernels optimised for size.
nanobind_add_module(weft_example NOMINSIZE module.cpp)
target_link_libraries(weft_example PRIVATE weft::weft)
install(TARGETS weft_example LIBRARY DESTINATION .)
