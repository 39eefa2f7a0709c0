# The sources that every test program links, the NumPy that `check_numpy` asks, and the ways to skip.

# add_catch_test(<name> <command>...): a test of a program that ends with `exit_status` of skip.hpp.
function(add_catch_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

# add_skipped_test(<name> <reason>): stands for a test whose dependency is missing, which would
# otherwise vanish from CTest's list.
function(add_skipped_test name reason)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "Skipped: ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
endfunction()

set(support_sources allocations.cpp checks.cpp numpy.cpp reference.cpp samples.cpp)
list(TRANSFORM support_sources PREPEND ${CMAKE_CURRENT_LIST_DIR}/)

find_program(WEFT_PYTHON python3 HINTS ${PROJECT_SOURCE_DIR}/build/python/bin)
execute_process(COMMAND ${WEFT_PYTHON} -c "from numpy import vecdot" RESULT_VARIABLE lacks_numpy ERROR_QUIET)
if(UNIX AND NOT CMAKE_CROSSCOMPILING AND NOT lacks_numpy)
  set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/numpy.cpp PROPERTIES COMPILE_DEFINITIONS
    "WEFT_PYTHON=\"${WEFT_PYTHON}\";WEFT_TESTS_DIR=\"${PROJECT_SOURCE_DIR}/tests\"")
else()
  message(STATUS "weft: the tests cannot run NumPy 2, so those that compare ops with it will show as skipped")
endif()
