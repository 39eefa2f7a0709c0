include(add_misuse_tests.cmake)

# The compiler stops at its first error. Leaving xsimd out halves the time.
add_misuse_tests(misuse.cpp ${CMAKE_CXX_COMPILER} -fsyntax-only -Wfatal-errors -Werror=deprecated-declarations
  -DWEFT_NO_SIMD
  "-I$<TARGET_PROPERTY:Eigen3::Eigen,INTERFACE_INCLUDE_DIRECTORIES>")
