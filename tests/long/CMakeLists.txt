# The tests that take too long, or too much memory, to run on every change.

add_executable(limits limits_test.cpp)
target_link_libraries(limits PRIVATE weft_test_support weft_test_main weft::npz weft::safetensors)
add_catch_test(long/limits limits)
set_tests_properties(long/limits PROPERTIES RUN_SERIAL TRUE)

add_executable(record_chains record_chains.cpp ../support/reference.cpp ../support/samples.cpp)
target_link_libraries(record_chains PRIVATE weft_test_settings weft::npz)
add_test(NAME long/numpy COMMAND ${WEFT_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/chains_test.py $<TARGET_FILE:record_chains>)
