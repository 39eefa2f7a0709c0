cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)

find_package(weft 0.2 REQUIRED COMPONENTS ${COMPONENTS})

add_executable(consumer main.cpp)
if(opencv IN_LIST COMPONENTS)
  target_compile_definitions(consumer PRIVATE WITH_OPENCV)
endif()
list(TRANSFORM COMPONENTS PREPEND weft::)
target_link_libraries(consumer PRIVATE ${COMPONENTS})
