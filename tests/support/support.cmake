# The sources that every test program links, and the NumPy that `check_numpy` asks.

set(support_sources allocations.cpp checks.cpp numpy.cpp reference.cpp samples.cpp)
list(TRANSFORM support_sources PREPEND ${CMAKE_CURRENT_LIST_DIR}/)

find_program(WEFT_PYTHON python3 HINTS ${PROJECT_SOURCE_DIR}/build/python/bin)
execute_process(COMMAND ${WEFT_PYTHON} -c "from numpy import vecdot" RESULT_VARIABLE lacks_numpy ERROR_QUIET)
if(UNIX AND NOT CMAKE_CROSSCOMPILING AND NOT lacks_numpy)
  set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/numpy.cpp PROPERTIES COMPILE_DEFINITIONS
    "WEFT_PYTHON=\"${WEFT_PYTHON}\";WEFT_TESTS_DIR=\"${PROJECT_SOURCE_DIR}/tests\"")
else()
  message(STATUS "weft: the tests cannot run NumPy 2, so they compare no op with it")
endif()
