add_executable(screen screen.cpp)
target_link_libraries(screen PRIVATE weft::native weft_warnings)
