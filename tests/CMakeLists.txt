weft_require(Catch2)

set(WEFT_TEST_FLAGS "-march=native" CACHE STRING "The instruction-set flags of the unit tests")
separate_arguments(test_flags NATIVE_COMMAND "${WEFT_TEST_FLAGS}")

add_library(weft_test_main OBJECT support/main.cpp)
target_include_directories(weft_test_main PUBLIC .)
target_link_libraries(weft_test_main PUBLIC Catch2::Catch2 weft_warnings)
target_compile_features(weft_test_main PUBLIC cxx_std_20)

# Each file is one test to CTest. Catch2 tags its cases with the file's name.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp */*_test.cpp)
list(FILTER sources INCLUDE REGEX "${WEFT_TEST_FILES}")
add_executable(weft_tests ${sources} support/allocations.cpp support/checks.cpp support/reference.cpp
  support/samples.cpp)
target_link_libraries(weft_tests PRIVATE weft::linalg weft::npz weft::safetensors weft::dlpack weft_test_main)
target_compile_options(weft_tests PRIVATE ${test_flags})
target_precompile_headers(weft_tests PRIVATE support/checks.hpp)
# GCC forgets a precompiled header's diagnostic pragmas, which hide a false alarm in its intrinsics.
target_compile_options(weft_tests PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-uninitialized>)
if(examples/screen_test.cpp IN_LIST sources)
  target_compile_definitions(weft_tests PRIVATE WEFT_SCREEN="$<TARGET_FILE:screen>")
  add_dependencies(weft_tests screen)
endif()
foreach(source ${sources})
  cmake_path(GET source STEM stem)
  string(REGEX REPLACE "_test.cpp$" "" name ${source})
  add_test(NAME ${name} COMMAND weft_tests --filenames-as-tags --warn NoAssertions "[#${stem}]")
endforeach()

if("python/" MATCHES "${WEFT_TEST_FILES}")
  add_subdirectory(python)
endif()

option(WEFT_TEST_USAGE "Also test the other examples, docs, consumer projects, compile errors and gdb" ON)
if(WEFT_TEST_USAGE)
  add_dependencies(weft_tests detect sample)
  add_test(NAME programs/detect COMMAND detect)
  set_tests_properties(programs/detect PROPERTIES PASS_REGULAR_EXPRESSION "^3 detections.*\n0 detections")
  add_test(NAME programs/sample COMMAND sample)
  if(TARGET openmp)
    add_dependencies(weft_tests openmp)
    add_test(NAME programs/openmp COMMAND openmp)
    set_tests_properties(programs/openmp PROPERTIES ENVIRONMENT OMP_NUM_THREADS=3
      PASS_REGULAR_EXPRESSION "thread: .[1-9][0-9]*, [1-9][0-9]*, [1-9][0-9]*.\npi is about 3.14159\n")
  endif()
  if(TARGET screen_mpi)
    # Open MPI refuses to run as root, or with more ranks than cores, unless it is told to.
    set(two_ranks "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
OMPI_MCA_rmaps_base_oversubscribe=1 '${MPIEXEC_EXECUTABLE}' ${MPIEXEC_NUMPROC_FLAG} 2")
    set_source_files_properties(examples/screen_test.cpp PROPERTIES
      COMPILE_DEFINITIONS "WEFT_TWO_RANKS=\"${two_ranks} '$<TARGET_FILE:screen_mpi>'\"")
    add_dependencies(weft_tests screen_mpi)
  endif()
  include(docs.cmake)
  weft_docs_program(docs_source cpp "#include <Eigen/LU>
#include <weft/interop/dlpack.hpp>
#include <weft/interop/eigen.hpp>
#include <weft/io/npz.hpp>
#include <weft/io/safetensors.hpp>
#include <weft/linalg.hpp>")
  add_executable(docs ${docs_source})
  target_link_libraries(docs PRIVATE weft::linalg weft::npz weft::safetensors weft::dlpack)
  target_compile_options(docs PRIVATE -O0)
  add_test(NAME docs COMMAND docs)
  add_test(NAME layers COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/layers.cmake)
  add_subdirectory(debugger)
  add_subdirectory(consumers)
  add_subdirectory(misuse)
endif()
