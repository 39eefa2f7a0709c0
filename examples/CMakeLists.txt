function(add_example name)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE weft::native weft_warnings ${ARGN})
endfunction()

add_example(screen)
add_example(detect)
add_example(sample)
