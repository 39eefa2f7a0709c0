# add_misuse_tests(<source> <compiler and flags>...): a test for each case that must not compile.
function(add_misuse_tests source)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(STRINGS ${source} cases REGEX "defined")
  foreach(case IN LISTS cases)
    string(REGEX MATCH "defined\\(([A-Z_]+)\\) +// (.*)" case "${case}")
    string(TOLOWER ${CMAKE_MATCH_1} name)
    add_test(NAME misuse/${name} COMMAND ${ARGN} -std=c++20 -D${CMAKE_MATCH_1}
      -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/tests ${CMAKE_CURRENT_SOURCE_DIR}/${source})
    set_tests_properties(misuse/${name} PROPERTIES
      PASS_REGULAR_EXPRESSION "error: [^\n]*weft: [^\n]*${CMAKE_MATCH_2}")
  endforeach()
endfunction()
