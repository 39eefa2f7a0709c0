include(add_misuse_tests.cmake)

# Leaving xsimd out halves the time.
string(COMPARE EQUAL "${CMAKE_CXX_COMPILER_ID}" GNU has_brief_errors)
add_misuse_tests(misuse.cpp ${CMAKE_CXX_COMPILER} -fsyntax-only -DWEFT_NO_SIMD
  "-I$<TARGET_PROPERTY:Eigen3::Eigen,INTERFACE_INCLUDE_DIRECTORIES>")
