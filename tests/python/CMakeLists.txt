# The tests against the real other side: NumPy and the safetensors package.

execute_process(COMMAND ${WEFT_PYTHON} -c "import numpy, safetensors" RESULT_VARIABLE lacks_packages ERROR_QUIET)
if(lacks_packages)
  message(STATUS "weft: ${WEFT_PYTHON} lacks numpy or safetensors, so the tests against them are off")
endif()

add_library(dlpack_bridge MODULE dlpack_bridge.cpp)
target_link_libraries(dlpack_bridge PRIVATE weft::dlpack weft_warnings)
# NumPy loads the system's libstdc++ first, which may be older than the compiler's.
target_link_options(dlpack_bridge PRIVATE $<$<CXX_COMPILER_ID:GNU>:-static-libstdc++>)
add_dependencies(dlpack_bridge convert)

add_test(NAME python/files COMMAND ${WEFT_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/files_test.py $<TARGET_FILE:convert>)
add_test(NAME python/csv COMMAND ${WEFT_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/csv_test.py $<TARGET_FILE:convert>)
add_test(NAME python/dlpack COMMAND ${WEFT_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/dlpack_test.py $<TARGET_FILE:dlpack_bridge>)
set_tests_properties(python/files python/csv python/dlpack PROPERTIES DISABLED "$<BOOL:${lacks_packages}>")
# A sanitizer's runtime cannot join a Python that was built without it.
if(CMAKE_CXX_FLAGS_RELEASE MATCHES sanitize)
  set_tests_properties(python/dlpack PROPERTIES DISABLED TRUE)
endif()
