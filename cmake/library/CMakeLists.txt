# weft::compiled: the kernels under include/, built once for each instruction set.

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  set(known_sets sse2 avx2 avx512)
  if(MSVC)
    set(known_sets sse2)
  endif()
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set(known_sets neon)
else()
  set(known_sets plain)
endif()
foreach(set IN LISTS WEFT_INSTRUCTION_SETS)
  if(NOT set IN_LIST known_sets)
    list(JOIN known_sets ", " names)
    message(FATAL_ERROR "WEFT_INSTRUCTION_SETS has '${set}', but this target has only ${names}.")
  endif()
endforeach()
set(sets "")
foreach(set IN LISTS known_sets)
  if(NOT WEFT_INSTRUCTION_SETS OR set IN_LIST WEFT_INSTRUCTION_SETS)
    list(APPEND sets ${set})
  endif()
endforeach()
set(weft_built_sets ${sets} PARENT_SCOPE)
set(sets_with_vbmi2 ${sets})
if(avx512 IN_LIST sets)
  list(APPEND sets_with_vbmi2 avx512vbmi2)
endif()

# These follow the project's own flags, and undo any that ask for more. Each set uses only what
# startup.hpp checks for.
if(avx2 IN_LIST known_sets)
  set(flags_sse2 -march=x86-64 -mno-sse3)
  set(flags_avx2 -march=x86-64 -mavx2 -mfma -mf16c -mbmi -mbmi2 -mpopcnt -mno-avx512f)
  if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    list(APPEND flags_avx2 -Wa,-muse-unaligned-vector-move)
  endif()
  set(flags_avx512 ${flags_avx2} -mavx512bw -mavx512dq -mavx512vl -mavx512cd)
  list(REMOVE_ITEM flags_avx512 -mno-avx512f)
  set(flags_avx512vbmi2 ${flags_avx512} -mavx512ifma -mavx512vbmi -mavx512vbmi2)
  list(APPEND flags_avx512 -mno-avx512vbmi2)
endif()

# The loops are unrolled by hand, so -O3 would only make them larger.
set(flags_loops $<$<NOT:$<BOOL:${MSVC}>>:-O2>)

# add_objects(<target> <flags>...): an object library with the settings that all the files share.
function(add_objects target)
  add_library(${target} OBJECT)
  # weft::lazy brings Xbyak, if it is there.
  # With EIGEN_USE_BLAS among the flags, the products go through Eigen to a BLAS.
  target_link_libraries(${target} PRIVATE weft::lazy $<TARGET_NAME_IF_EXISTS:weft_warnings>
    $<TARGET_NAME_IF_EXISTS:Eigen3::Eigen>)
  target_compile_definitions(${target} PRIVATE WEFT_COMPILED WEFT_LIBRARY NDEBUG EIGEN_DONT_PARALLELIZE)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
    INTERPROCEDURAL_OPTIMIZATION OFF UNITY_BUILD OFF)
  if(NOT PROJECT_IS_TOP_LEVEL)
    set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endif()
  if(NOT WEFT_BUILD_LIBRARY)
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
  if(NOT MSVC)
    # These hold whatever the build type. Link-time optimisation could mix the instruction sets, and
    # debug information would be many times the size of the code.
    target_compile_options(${target} PRIVATE -O3 -g0 -fno-lto -fno-fast-math -fexceptions)
    # On Arm, GCC prints thousands of notes about how versions before 10 passed small structs.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-psabi>)
    # GCC forgets a precompiled header's diagnostic pragmas, which hide a false alarm in its intrinsics.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-uninitialized>)
  endif()
  target_compile_options(${target} PRIVATE ${ARGN})
  # CMake counts a precompiled header of GCC or clang among a target's objects.
  set(objects ${objects} "$<FILTER:$<TARGET_OBJECTS:${target}>,EXCLUDE,[.][gp]ch$>" PARENT_SCOPE)
endfunction()

# add_precompiled_objects(<target> <flags>...): such a library, with the planners precompiled.
function(add_precompiled_objects target)
  add_objects(${target} ${ARGN})
  target_precompile_headers(${target} PRIVATE
    <weft/cpu/compiled/library/tables.hpp> <weft/cpu/plan/staging.hpp> <weft/cpu/plan/tiling.hpp>)
  set(objects ${objects} PARENT_SCOPE)
endfunction()

# weft_objects has the files that run on any CPU. Each instruction set has targets of its own, since a
# precompiled header holds for one set of flags. GCC even takes the level of optimisation from it.
set(objects "")
add_objects(weft_objects ${flags_sse2})
foreach(set IN LISTS sets_with_vbmi2)
  add_precompiled_objects(weft_objects_${set} ${flags_${set}})
endforeach()
foreach(set IN LISTS sets)
  add_precompiled_objects(weft_loops_${set} ${flags_${set}} ${flags_loops})
endforeach()
set(weft_object_files ${objects} PARENT_SCOPE)

function(add_source target name template flags)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  configure_file(${template}.cpp.in ${source} @ONLY)
  target_sources(${target} PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "${flags}")
endfunction()

macro(list_enumerators list_name)
  list(TRANSFORM ${list_name} PREPEND InstructionSet:: OUTPUT_VARIABLE enumerators)
  list(JOIN enumerators ", " enumerators)
endmacro()

# add_kernels(<header> <list of sets> <families>...): an object for each set.
function(add_kernels header list_name)
  list_enumerators(${list_name})
  foreach(family IN LISTS ARGN)
    add_source(weft_objects ${family} dispatch "")
  endforeach()
  foreach(set IN LISTS ${list_name})
    list(TRANSFORM ARGN REPLACE ".+" "template const \\0& built<\\0, InstructionSet::${set}>()"
      OUTPUT_VARIABLE instantiations)
    string(APPEND instantiations ";")
    if(header MATCHES "^(loops|scalar|solvers)$")
      add_source(weft_loops_${set} ${ARGV2}_${set} kernels "")
    else()
      add_source(weft_objects_${set} ${ARGV2}_${set} kernels "")
    endif()
  endforeach()
endfunction()

list_enumerators(sets_with_vbmi2)
add_source(weft_objects startup startup $<$<NOT:$<BOOL:${MSVC}>>:-fvisibility=default>)
foreach(header passes lazy jit)
  add_source(weft_objects ${header} baseline "${flags_loops}")
endforeach()

add_kernels(products sets Products Correlations)
foreach(family ArithmeticLoops LogicLoops CastLoops MathLoops PairLoops ComplexLoops)
  add_kernels(loops sets ${family})
endforeach()
add_kernels(loops sets DivisionLoops PowerLoops)
add_kernels(loops sets OrderLoops RandomLoops)
add_kernels(maps sets_with_vbmi2 Maps)
add_kernels(reductions sets Reductions)
add_kernels(folds sets Folds)
add_kernels(folds sets Sums)
add_kernels(rankings sets Rankings)
add_kernels(scans sets Scans)
add_kernels(selections sets_with_vbmi2 Gathers)
add_kernels(selections sets_with_vbmi2 Compactions Expansions Finds)
add_kernels(scatters sets Scatters)
add_kernels(sorts sets Sorts Argsorts Tallies)
add_kernels(fourier sets FourierTransforms)
add_kernels(solvers sets Solvers)
# The solvers call the other kernels as a user's file does, so they cannot see their definitions.
foreach(set IN LISTS sets)
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/Solvers_${set}.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
endforeach()
list(GET sets 0 narrowest_set)
add_kernels(scalar narrowest_set ScalarJobs)

# GCC compiles long functors in half the time this way, which config.hpp explains. Short ones gain
# nothing, and those of PowerLoops would spill more registers.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  foreach(set IN LISTS sets)
    set_source_files_properties(
      ${CMAKE_CURRENT_BINARY_DIR}/MathLoops_${set}.cpp ${CMAKE_CURRENT_BINARY_DIR}/ComplexLoops_${set}.cpp
      PROPERTIES COMPILE_DEFINITIONS WEFT_FLATTENS_LANES SKIP_PRECOMPILE_HEADERS ON)
  endforeach()
endif()

add_library(weft_compiled ${objects})
add_library(weft::compiled ALIAS weft_compiled)
target_link_libraries(weft_compiled PUBLIC weft)
target_compile_definitions(weft_compiled INTERFACE WEFT_COMPILED)
if(NOT BUILD_SHARED_LIBS)
  # A shared library that hides its symbols must not export these, or it would share its pool.
  target_link_options(weft_compiled INTERFACE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs=libweft.a>)
endif()
set_target_properties(weft_compiled PROPERTIES OUTPUT_NAME weft EXPORT_NAME compiled LINKER_LANGUAGE CXX
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  WINDOWS_EXPORT_ALL_SYMBOLS ON)
if(NOT WEFT_BUILD_LIBRARY)
  set_target_properties(weft_compiled PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
