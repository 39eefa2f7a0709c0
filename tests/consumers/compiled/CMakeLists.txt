cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)

# It sets no build type and no flag.
if(WEFT_SOURCE)
  add_subdirectory(${WEFT_SOURCE} weft)
else()
  find_package(weft 0.3 REQUIRED COMPONENTS compiled)
endif()

add_executable(consumer ../main.cpp)
target_link_libraries(consumer PRIVATE weft::compiled)
