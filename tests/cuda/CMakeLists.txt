# The suite on `Cuda`. nvcc compiles the same files as the host's compiler does, and
# support/tested.hpp then makes the GPU the device under test.

weft_require(Catch2)

cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH tests)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${tests} ${tests}/*_test.cpp
  ${tests}/cuda/*_test.cu)
list(FILTER sources INCLUDE REGEX "^([^/]*$|ops/|nn/|grad/|linalg/|core/half|lazy/random|cuda/)")
list(REMOVE_ITEM sources cuda/mixed_test.cu cuda/device_test.cu)
list(FILTER sources INCLUDE REGEX "${WEFT_TEST_FILES}")
list(APPEND sources cuda/device_test.cu)
list(TRANSFORM sources PREPEND ${tests}/ OUTPUT_VARIABLE paths)
set_source_files_properties(${paths} PROPERTIES LANGUAGE CUDA)

include(../support/support.cmake)
add_executable(weft_cuda_tests ${paths} main.cu run_catch.cpp ${support_sources})
target_include_directories(weft_cuda_tests PRIVATE ${tests})
target_link_libraries(weft_cuda_tests PRIVATE weft::cuda weft::grad weft::lazy weft::dlpack Catch2::Catch2 weft_warnings
  $<TARGET_NAME_IF_EXISTS:weft::cudnn>)
if(WEFT_BUILD_LIBRARY)
  target_link_libraries(weft_cuda_tests PRIVATE weft::compiled)
endif()
# The tests work out exact values in long double, on the host.
target_compile_options(weft_cuda_tests PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--diag-suppress=20208>)
# A GPU always fuses the steps of a polynomial, so the reference must too, to have the same bits.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(weft_cuda_tests PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-mfma>)
endif()

function(add_gpu_test name)
  add_catch_test(cuda/${name} weft_cuda_tests --filenames-as-tags --warn NoAssertions ${ARGN})
endfunction()

foreach(source ${sources})
  cmake_path(GET source STEM stem)
  string(REGEX REPLACE "_test$" "" name ${stem})
  add_gpu_test(${name} "[#${stem}]~[trap]")
endforeach()
add_gpu_test(trap "[trap]")

add_executable(mixed mixed_test.cu mixed_host.cpp)
target_link_libraries(mixed PRIVATE weft::cuda weft::native weft_warnings)
add_test(NAME cuda/mixed COMMAND mixed)
set_tests_properties(cuda/mixed PROPERTIES PASS_REGULAR_EXPRESSION
  "^nvcc and (avx|sse|neon)[^:]*: 1998000\ncuda: GPU [0-9]+ cannot be used: .*, but then 999")

include(../docs.cmake)
weft_docs_program(docs_source cuda "#include <weft/cuda.hpp>\n#include <weft/lazy.hpp>")
set_source_files_properties(${docs_source} PROPERTIES LANGUAGE CUDA)
add_executable(docs ${docs_source})
target_link_libraries(docs PRIVATE weft::cuda weft::lazy)
add_test(NAME docs COMMAND sh -c "$<TARGET_FILE:docs> 2>&1")

find_package(Python3 QUIET COMPONENTS Interpreter)
if(Python3_FOUND)
  add_library(dlpack_bridge MODULE dlpack_bridge.cu)
  target_link_libraries(dlpack_bridge PRIVATE weft::cuda weft::dlpack weft_warnings)
  add_test(NAME cuda/dlpack
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/dlpack_test.py $<TARGET_FILE:dlpack_bridge>)
  set_tests_properties(cuda/dlpack PROPERTIES SKIP_RETURN_CODE 77)
else()
  add_skipped_test(cuda/dlpack "there is no Python")
endif()

add_dependencies(mixed blur screen stencil)
add_test(NAME programs/stencil COMMAND stencil)
set_tests_properties(programs/stencil PROPERTIES PASS_REGULAR_EXPRESSION "same as on views: true")
add_test(NAME programs/blur COMMAND blur)
add_test(NAME programs/screen COMMAND screen --device cuda)
set_tests_properties(programs/blur PROPERTIES PASS_REGULAR_EXPRESSION "same as the CPU: true")
set_tests_properties(programs/screen PROPERTIES PASS_REGULAR_EXPRESSION "clean rows: 986411 of")
set_tests_properties(docs programs/blur programs/screen programs/stencil
  PROPERTIES SKIP_REGULAR_EXPRESSION "GPU 0 cannot be used;0 GPUs can be used")

include(../misuse/add_misuse_tests.cmake)
add_misuse_tests(misuse.cu ${CMAKE_CUDA_COMPILER} --expt-relaxed-constexpr --ptx -o misuse.ptx)
