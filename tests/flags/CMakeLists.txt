# weft under a user's -Ofast. These files are header-only, since the library has flags of its own.
if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  return()
endif()

add_library(fast_math OBJECT fast_math.cpp ../ops/create/bounds_test.cpp ../ops/reduce/nan_test.cpp
  ../ops/reduce/softmax_test.cpp)
target_include_directories(fast_math PRIVATE ..)
target_link_libraries(fast_math PRIVATE weft::weft Catch2::Catch2)
target_compile_options(fast_math PRIVATE ${test_flags} -O3 -ffast-math)

add_executable(fast_math_tests $<TARGET_OBJECTS:fast_math> against_strict.cpp)
target_link_libraries(fast_math_tests PRIVATE weft_test_main weft_test_support)
add_catch_test(flags/fast_math fast_math_tests)

add_test(NAME flags/symbols COMMAND ${CMAKE_NM} $<TARGET_OBJECTS:fast_math> COMMAND_EXPAND_LISTS)
set_tests_properties(flags/symbols PROPERTIES PASS_REGULAR_EXPRESSION isa_fast_
  FAIL_REGULAR_EXPRESSION "isa_(fma|sse|avx|plain)")
