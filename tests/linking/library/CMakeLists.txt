# weft::compiled in programs of several parts, on old CPUs, and under its users' flags.

if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux OR CMAKE_CXX_FLAGS_RELEASE MATCHES sanitize)
  return()
endif()

set(objects ${weft_object_files})
add_library(weft_shared SHARED ${objects})
set_target_properties(weft_shared PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(weft_shared PUBLIC weft::weft)

function(add_object name source)
  add_library(${name} OBJECT ${source})
  target_link_libraries(${name} PRIVATE weft::weft weft_warnings)
  target_include_directories(${name} PRIVATE ../..)
  target_compile_options(${name} PRIVATE ${ARGN})
endfunction()

# add_program(<name> <library> <object libraries>...): they are linked in that order.
function(add_program name library)
  list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE parts)
  add_executable(${name} ${parts})
  target_link_libraries(${name} PRIVATE ${library})
endfunction()

function(expect name output)
  add_test(NAME library/${name} COMMAND ${ARGN})
  set_tests_properties(library/${name} PROPERTIES PASS_REGULAR_EXPRESSION "${output}")
endfunction()

function(expect_failure name output)
  add_test(NAME library/${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/reports.sh "${output}" ${ARGN})
endfunction()

add_object(families families.cpp -DWEFT_COMPILED -O0 -fvisibility=hidden)
add_program(families_shared weft_shared families)
expect(shared "^[a-z0-9]+ agrees" families_shared)
expect_failure(unknown_set "WEFT_INSTRUCTION_SET: 'mmx' is not (sse2, avx2 or avx512|neon|plain)$"
  env WEFT_INSTRUCTION_SET=mmx $<TARGET_FILE:families_shared>)

add_object(mixed mixed.cpp -DWEFT_COMPILED -O0)
add_object(header_only header_only.cpp -O1)
add_program(compiled_first weft::compiled mixed header_only)
add_program(header_only_first weft::compiled header_only mixed)
add_program(mixed_shared weft_shared header_only mixed)
foreach(program compiled_first header_only_first mixed_shared)
  expect(${program} "^2.4e\\+07 on 3 threads, shared" ${program})
endforeach()

# The library itself is built with none of these.
foreach(flag no-exceptions sanitize=address sanitize=thread)
  string(REGEX REPLACE ".*[-=]" "" name ${flag})
  add_object(${name}_object misbehaves.cpp -DWEFT_COMPILED -O0 -f${flag})
  add_program(under_${name} weft::compiled ${name}_object)
  target_link_options(under_${name} PRIVATE -f${flag})
endforeach()
expect_failure(no_exceptions/shapes "^weft: operator\\+: shapes" $<TARGET_FILE:under_exceptions> shapes)
foreach(variable WEFT_NUM_THREADS WEFT_INSTRUCTION_SET)
  expect_failure(no_exceptions/${variable} "^weft: ${variable}: 'x' is not" env ${variable}=x $<TARGET_FILE:under_exceptions>)
endforeach()
# With addresses drawn as widely as new kernels draw them, older sanitizers cannot start.
set(sanitized env WEFT_NUM_THREADS=4 setarch --addr-no-randomize)
foreach(name address thread)
  expect(${name}/clean "^10, with 0 bytes cached\n$" ${sanitized} $<TARGET_FILE:under_${name}>)
endforeach()
expect_failure(address/overrun heap-buffer-overflow ${sanitized} $<TARGET_FILE:under_address> overrun)
expect_failure(address/dangling heap-use-after-free ${sanitized} $<TARGET_FILE:under_address> dangling)
expect_failure(thread/race "data race" ${sanitized} $<TARGET_FILE:under_thread> race)

if(NOT sse2 IN_LIST weft_built_sets OR NOT avx2 IN_LIST weft_built_sets)
  return()
endif()
add_test(NAME library/symbols COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/symbols.sh ${objects} COMMAND_EXPAND_LISTS)

# The worst order: a user's wide file and the library's widest come before all else, so that the linker
# takes their copy of whatever has several.
add_object(wide_user header_only.cpp -O2 -march=x86-64-v4)
add_library(ordered_objects INTERFACE)
target_link_libraries(ordered_objects INTERFACE weft::weft $<FILTER:${objects},INCLUDE,_avx512>
  $<FILTER:${objects},INCLUDE,_avx2> $<TARGET_OBJECTS:families> $<FILTER:${objects},EXCLUDE,_avx>)
add_program(widest_first ordered_objects wide_user)
add_dependencies(widest_first weft_compiled families)
add_program(families_static weft::compiled families)

expect(capped "^sse2 agrees" env WEFT_INSTRUCTION_SET=sse2 $<TARGET_FILE:widest_first>)
find_program(WEFT_NVCC nvcc)
if(WEFT_NVCC)
  expect(nvcc "^(avx2|avx512|sse2) agrees" sh -c "\"$@\" -o from_nvcc && ./from_nvcc" - ${WEFT_NVCC} -std=c++20
    --expt-relaxed-constexpr --Werror=all-warnings -DWEFT_COMPILED -I${PROJECT_SOURCE_DIR}/include
    -x cu ${CMAKE_CURRENT_SOURCE_DIR}/families.cpp -Xlinker $<TARGET_FILE:weft::compiled>)
endif()
if(WEFT_QEMU)
  foreach(program widest_first families_static)
    expect(${program}/opteron "sse2 agrees" ${WEFT_QEMU} -cpu Opteron_G1 $<TARGET_FILE:${program}>)
    expect(${program}/nehalem "sse2 agrees" ${WEFT_QEMU} -cpu Nehalem $<TARGET_FILE:${program}>)
    expect(${program}/haswell "avx2 agrees" ${WEFT_QEMU} -cpu Haswell $<TARGET_FILE:${program}>)
  endforeach()
  expect(over_the_cap "avx2 agrees"
    env WEFT_INSTRUCTION_SET=avx512 ${WEFT_QEMU} -cpu Haswell $<TARGET_FILE:widest_first>)
  expect(without_system_support "sse2 agrees" ${WEFT_QEMU} -cpu Haswell,-xsave $<TARGET_FILE:widest_first>)
endif()
