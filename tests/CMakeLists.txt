weft_require(Catch2)

option(WEFT_TEST_USAGE "Also test the other examples, docs, headers, consumer projects and gdb" ON)
set(WEFT_TEST_FLAGS "-march=native" CACHE STRING "The instruction-set flags of the unit tests")
separate_arguments(test_flags NATIVE_COMMAND "${WEFT_TEST_FLAGS}")

include(support/support.cmake)

add_library(weft_test_settings INTERFACE)
target_include_directories(weft_test_settings INTERFACE .)
target_link_libraries(weft_test_settings INTERFACE weft::weft Catch2::Catch2 weft_warnings)
if(WEFT_BUILD_LIBRARY)
  target_link_libraries(weft_test_settings INTERFACE weft::compiled)
endif()
target_compile_options(weft_test_settings INTERFACE ${test_flags} $<$<CXX_COMPILER_ID:MSVC>:/bigobj /utf-8>)
# Newer clangs warn of a function inside libstdc++ 12's own std::stable_sort.
target_compile_options(weft_test_settings INTERFACE $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
target_compile_definitions(weft_test_settings INTERFACE
  $<$<TARGET_EXISTS:weft::npz>:WEFT_TEST_NPZ> $<$<BOOL:${CMAKE_CROSSCOMPILING}>:WEFT_TEST_EMULATED>)

add_library(weft_test_main OBJECT support/main.cpp)
target_link_libraries(weft_test_main PUBLIC weft_test_settings)
target_compile_options(weft_test_main PRIVATE $<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O0>)

add_library(weft_test_support OBJECT ${support_sources})
target_link_libraries(weft_test_support PUBLIC weft_test_settings)

if(WEFT_LONG_TESTS)
  add_subdirectory(long)
  return()
endif()

# Each file is one test to CTest, or one for each of the library's instruction sets.
# Catch2 tags its cases with the file's name.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(FILTER sources INCLUDE REGEX "${WEFT_TEST_FILES}")
list(FILTER sources EXCLUDE REGEX "^long/")
if(NOT WEFT_BUILD_LIBRARY)
  list(FILTER sources EXCLUDE REGEX "^cpu/compiled/")
else()
  # A file with WEFT_COMPILED has no kernels.
  list(REMOVE_ITEM sources cpu/interpreter_test.cpp cpu/tile_grid_test.cpp)
endif()
# OpenCV is built for the system's own toolchain, which the usage tests have.
if(NOT WEFT_TEST_USAGE)
  list(REMOVE_ITEM sources interop/opencv_test.cpp)
endif()
foreach(name io/npz io/csv io/csv_rules interop/opencv)
  string(REGEX MATCH "npz|csv|opencv" component ${name})
  if(${name}_test.cpp IN_LIST sources AND NOT TARGET weft::${component})
    list(REMOVE_ITEM sources ${name}_test.cpp)
    add_skipped_test(${name} "there is no weft::${component}")
  endif()
endforeach()
# Some tests start other programs, which needs a POSIX shell and a host that can run them.
if(UNIX AND NOT CMAKE_CROSSCOMPILING)
  set(runs_programs TRUE)
else()
  list(REMOVE_ITEM sources examples/screen_test.cpp profile/profile_test.cpp)
endif()
set(grad_sources ${sources})
list(FILTER grad_sources INCLUDE REGEX "^grad/")
set(other_sources ${sources})
list(FILTER other_sources EXCLUDE REGEX "^grad/")
add_executable(weft_tests ${other_sources})
target_link_libraries(weft_tests PRIVATE weft_test_main weft_test_support weft::nn weft::eigen weft::safetensors
  weft::dlpack weft::lazy $<TARGET_NAME_IF_EXISTS:weft::csv> $<TARGET_NAME_IF_EXISTS:weft::npz>)
if(interop/opencv_test.cpp IN_LIST sources)
  target_link_libraries(weft_tests PRIVATE weft::opencv)
endif()
target_precompile_headers(weft_tests PRIVATE support/checks.hpp)
# Neighbouring files instantiate much the same. Header-only, the longer ones together would take much memory.
option(WEFT_TEST_BATCHES "Compile the unit tests several files at a time" ${WEFT_BUILD_LIBRARY})
set_target_properties(weft_tests PROPERTIES UNITY_BUILD ${WEFT_TEST_BATCHES} UNITY_BUILD_BATCH_SIZE 8)
# In a batch, grad.hpp would have the rules of its neighbours' ops compiled too. So its tests are a
# program of their own, beside one file that lacks that header.
if(grad_sources)
  add_executable(weft_grad_tests ${grad_sources} grad/elsewhere.cpp)
  target_link_libraries(weft_grad_tests PRIVATE weft_test_main weft_test_support weft::grad weft::lazy)
  set_target_properties(weft_grad_tests PROPERTIES UNITY_BUILD ${WEFT_TEST_BATCHES} UNITY_BUILD_BATCH_SIZE 4)
  set_source_files_properties(grad/elsewhere.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  # Their inputs are small, and against the library they compile no kernel.
  if(WEFT_BUILD_LIBRARY AND NOT MSVC)
    target_compile_options(weft_grad_tests PRIVATE -O0)
  endif()
  add_dependencies(weft_tests weft_grad_tests)
endif()
# GCC forgets a precompiled header's diagnostic pragmas, which hide a false alarm in its intrinsics.
target_compile_options(weft_tests PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-uninitialized>)
# It is long, its inputs are small, and it stands for users' debug builds.
set_source_files_properties(cpu/compiled/coverage_test.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_OPTIONS $<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O0>)
if(examples/screen_test.cpp IN_LIST sources)
  target_compile_definitions(weft_tests PRIVATE WEFT_SCREEN="$<TARGET_FILE:screen>")
  add_dependencies(weft_tests screen)
endif()
if(profile/profile_test.cpp IN_LIST sources)
  add_subdirectory(profile)
endif()
foreach(source ${sources})
  cmake_path(GET source STEM stem)
  string(REGEX REPLACE "_test.cpp$" "" name ${source})
  set(program weft_tests)
  if(source IN_LIST grad_sources)
    set(program weft_grad_tests)
  endif()
  set(command ${program} --filenames-as-tags --warn NoAssertions "[#${stem}]")
  if(NOT WEFT_BUILD_LIBRARY)
    add_catch_test(${name} ${command})
    continue()
  endif()
  foreach(set IN LISTS weft_built_sets)
    add_catch_test(${set}/${name} ${command})
    set_tests_properties(${set}/${name} PROPERTIES ENVIRONMENT WEFT_INSTRUCTION_SET=${set})
  endforeach()
endforeach()

if(NOT runs_programs)
  return()
endif()
foreach(directory python linking misuse flags)
  if("${directory}/" MATCHES "${WEFT_TEST_FILES}")
    add_subdirectory(${directory})
  endif()
endforeach()

if(WEFT_BUILD_LIBRARY AND "linking/" MATCHES "${WEFT_TEST_FILES}")
  add_subdirectory(linking/library)
elseif(NOT WEFT_BUILD_LIBRARY AND "families" MATCHES "${WEFT_TEST_FILES}")
  # The cheapest way to reach products, transforms and math functions, as under the sanitizers.
  add_executable(families linking/library/families.cpp)
  target_link_libraries(families PRIVATE weft_test_settings)
  add_test(NAME families COMMAND families)
  set_tests_properties(families PROPERTIES PASS_REGULAR_EXPRESSION "^[a-z0-9.]+ agrees\n$")
endif()
# The linking tests look for these tools only in the builds that would use them.
foreach(tool qemu nvcc)
  string(TOUPPER WEFT_${tool} path)
  if(DEFINED ${path} AND NOT ${path})
    add_skipped_test(linking/${tool} "there is no ${tool}")
  endif()
endforeach()

if(WEFT_TEST_USAGE)
  add_dependencies(weft_tests calibrate detect ripples sample spectrogram train)
  add_test(NAME programs/calibrate COMMAND calibrate --size 48 --steps 40 --noise 0)
  set_tests_properties(programs/calibrate PROPERTIES PASS_REGULAR_EXPRESSION
    "1.0000 +8.0000\n.* 12.0000\n.* -6.0000\n.* 0.3000\n.*L-BFGS converged")
  add_test(NAME programs/detect COMMAND detect)
  set_tests_properties(programs/detect PROPERTIES PASS_REGULAR_EXPRESSION "^3 detections.*\n0 detections")
  add_test(NAME programs/ripples COMMAND ripples --size 100 --steps 60)
  set_tests_properties(programs/ripples PROPERTIES PASS_REGULAR_EXPRESSION
    "## +[.]+:::.*was 0.623554476 and is now 0.623554476.*differ at 0 points")
  add_test(NAME programs/ripples_bad_size COMMAND ripples --size 3)
  set_tests_properties(programs/ripples_bad_size PROPERTIES PASS_REGULAR_EXPRESSION "must be from 32")
  add_test(NAME programs/sample COMMAND sample)
  add_test(NAME programs/spectrogram COMMAND spectrogram)
  set_tests_properties(programs/spectrogram PROPERTIES PASS_REGULAR_EXPRESSION "from 438 Hz to 356[23] Hz")
  include(examples/train.cmake)
  if(TARGET openmp)
    add_dependencies(weft_tests openmp)
    add_test(NAME programs/openmp COMMAND openmp)
    set_tests_properties(programs/openmp PROPERTIES ENVIRONMENT OMP_NUM_THREADS=3
      PASS_REGULAR_EXPRESSION "thread: .[1-9][0-9]*, [1-9][0-9]*, [1-9][0-9]*.\npi is about 3.14159\n")
  else()
    add_skipped_test(programs/openmp "there is no OpenMP")
  endif()
  if(TARGET screen_mpi)
    # Open MPI refuses to run as root, or with more ranks than cores, unless it is told to.
    set(two_ranks "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
OMPI_MCA_rmaps_base_oversubscribe=1 '${MPIEXEC_EXECUTABLE}' ${MPIEXEC_NUMPROC_FLAG} 2")
    set_source_files_properties(examples/screen_test.cpp PROPERTIES
      COMPILE_DEFINITIONS "WEFT_TWO_RANKS=\"${two_ranks} '$<TARGET_FILE:screen_mpi>'\"")
    add_dependencies(weft_tests screen_mpi)
  else()
    add_skipped_test(programs/screen_mpi "there is no MPI")
  endif()
  include(docs.cmake)
  weft_docs_program(docs_source cpp "#include <Eigen/LU>
#include <weft/fft.hpp>
#include <weft/grad.hpp>
#include <weft/interop/dlpack.hpp>
#include <weft/interop/eigen.hpp>
#include <weft/io/csv.hpp>
#include <weft/io/npz.hpp>
#include <weft/io/safetensors.hpp>
#include <weft/lazy.hpp>
#include <weft/linalg/solvers.hpp>
#include <weft/nn.hpp>")
  add_executable(docs ${docs_source})
  target_link_libraries(docs PRIVATE weft::nn weft::eigen weft::csv weft::npz weft::safetensors weft::dlpack
    weft::lazy weft::grad $<$<BOOL:${WEFT_BUILD_LIBRARY}>:weft::compiled>)
  target_compile_options(docs PRIVATE -O0)
  add_test(NAME docs COMMAND docs)
  add_test(NAME layers COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/layers.cmake)
  add_test(NAME grad/coverage COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/grad/coverage.cmake)
  add_test(NAME headers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/headers.sh public ${CMAKE_CXX_COMPILER} -std=c++20
    "-idirafter$<JOIN:$<TARGET_PROPERTY:weft_tests,INCLUDE_DIRECTORIES>,;-idirafter>" COMMAND_EXPAND_LISTS)
  add_subdirectory(debugger)
  add_subdirectory(extensions)
  add_subdirectory(consumers)
endif()

# Scripts and other presets build these files. These targets are never built: they only put the files
# in compile_commands.json, for editors and the linter.
if(CMAKE_EXPORT_COMPILE_COMMANDS)
  file(GLOB_RECURSE built_elsewhere CONFIGURE_DEPENDS consumers/*.cpp cuda/*.cpp fuzz/*.cpp long/*.cpp
    misuse/*.cpp ../examples/python/*.cpp)
  add_library(built_elsewhere OBJECT EXCLUDE_FROM_ALL ${built_elsewhere})
  target_link_libraries(built_elsewhere PRIVATE weft_test_settings weft::eigen)
  add_library(built_header_only OBJECT EXCLUDE_FROM_ALL cpu/interpreter_test.cpp cpu/tile_grid_test.cpp)
  target_include_directories(built_header_only PRIVATE .)
  target_link_libraries(built_header_only PRIVATE weft::lazy Catch2::Catch2)
endif()
