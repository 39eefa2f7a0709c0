# The tests against the real other side: NumPy and the safetensors package.

execute_process(COMMAND ${WEFT_PYTHON} -c "import numpy, safetensors" RESULT_VARIABLE lacks_packages ERROR_QUIET)

add_library(dlpack_bridge MODULE dlpack_bridge.cpp)
target_link_libraries(dlpack_bridge PRIVATE weft::dlpack weft_warnings)
# NumPy loads the system's libstdc++ first, which may be older than the compiler's.
target_link_options(dlpack_bridge PRIVATE $<$<CXX_COMPILER_ID:GNU>:-static-libstdc++>)
add_dependencies(dlpack_bridge convert)

function(add_python_test name target)
  if(lacks_packages)
    add_skipped_test(python/${name} "${WEFT_PYTHON} lacks numpy or safetensors")
  else()
    add_test(NAME python/${name}
      COMMAND ${WEFT_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py $<TARGET_FILE:${target}>)
  endif()
endfunction()

add_python_test(files convert)
add_python_test(csv convert)
if(CMAKE_CXX_FLAGS_RELEASE MATCHES sanitize)
  add_skipped_test(python/dlpack "a sanitizer's runtime cannot join a Python that was built without it")
else()
  add_python_test(dlpack dlpack_bridge)
endif()
