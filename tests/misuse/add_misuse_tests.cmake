# add_misuse_tests(<source> <compiler and flags>...): a test for each case that must not compile.
# If the caller has set has_brief_errors, the tests also limit the compiler's output.
function(add_misuse_tests source)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(STRINGS ${source} cases REGEX "defined")
  foreach(case IN LISTS cases)
    string(REGEX MATCH "defined\\(([A-Z_]+)\\) +// (.*)" case "${case}")
    string(TOLOWER ${CMAKE_MATCH_1} name)
    add_test(NAME misuse/${name} COMMAND ${CMAKE_COMMAND} "-DTEXT=${CMAKE_MATCH_2}" -DBRIEF=${has_brief_errors}
      -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/expect_error.cmake -- ${ARGN} -std=c++20 -D${CMAKE_MATCH_1}
      -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/tests ${CMAKE_CURRENT_SOURCE_DIR}/${source})
  endforeach()
endfunction()
