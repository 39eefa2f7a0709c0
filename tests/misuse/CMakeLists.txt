set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS misuse.cpp)
file(STRINGS misuse.cpp cases REGEX "defined")
foreach(case IN LISTS cases)
  string(REGEX MATCH "defined\\(([A-Z_]+)\\) +// (.*)" case "${case}")
  string(TOLOWER ${CMAKE_MATCH_1} name)
  # The compiler stops at its first error. Leaving xsimd out halves the time.
  add_test(NAME misuse/${name} COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -Wfatal-errors
    -DWEFT_NO_SIMD -D${CMAKE_MATCH_1} -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/tests
    ${CMAKE_CURRENT_SOURCE_DIR}/misuse.cpp)
  set_tests_properties(misuse/${name} PROPERTIES PASS_REGULAR_EXPRESSION "error: [^\n]*weft: [^\n]*${CMAKE_MATCH_2}")
endforeach()
