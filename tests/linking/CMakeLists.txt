# weft in programs of several parts.

add_library(plugin OBJECT plugin.cpp)
add_executable(two_plugins two_plugins.cpp)
set_target_properties(plugin PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
# libc++ tells the types of exceptions apart by address, so a plugin must see the program's.
if(CMAKE_CXX_FLAGS MATCHES "stdlib=libc\\+\\+")
  set_target_properties(two_plugins PROPERTIES ENABLE_EXPORTS ON)
endif()
foreach(target plugin two_plugins)
  target_link_libraries(${target} PRIVATE weft_test_settings ${CMAKE_DL_LIBS})
  target_compile_options(${target} PRIVATE -O0)
endforeach()
foreach(name first second)
  add_library(${name}_plugin MODULE $<TARGET_OBJECTS:plugin>)
  target_link_libraries(${name}_plugin PRIVATE weft_test_settings)
endforeach()
add_test(NAME linking/plugins COMMAND two_plugins $<TARGET_FILE:first_plugin> $<TARGET_FILE:second_plugin>)
set_tests_properties(linking/plugins PROPERTIES PASS_REGULAR_EXPRESSION "^81 41\nended\nended\nended\n$")

if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 OR APPLE OR CMAKE_CXX_FLAGS_RELEASE MATCHES sanitize)
  return()
endif()

# At -O0 nothing is inlined, so the linker has the most functions to merge.
function(add_part name source)
  add_library(${name} OBJECT ${source})
  target_link_libraries(${name} PRIVATE weft::weft weft_warnings)
  target_include_directories(${name} PRIVATE ..)
  target_compile_options(${name} PRIVATE -O0 -ffunction-sections -DWEFT_ENTRY=${name} ${ARGN})
endfunction()
add_part(on_baseline kernels.cpp)
add_part(on_avx2 kernels.cpp -march=x86-64-v3)
add_part(caller two_instruction_sets.cpp)

add_executable(baseline_first $<TARGET_OBJECTS:on_baseline> $<TARGET_OBJECTS:caller> $<TARGET_OBJECTS:on_avx2>)
add_executable(avx2_first $<TARGET_OBJECTS:on_avx2> $<TARGET_OBJECTS:on_baseline> $<TARGET_OBJECTS:caller>)
foreach(order baseline_first avx2_first)
  target_link_libraries(${order} PRIVATE weft::weft)
  add_test(NAME linking/${order} COMMAND ${order})
  set_tests_properties(linking/${order} PROPERTIES SKIP_REGULAR_EXPRESSION alone
    PASS_REGULAR_EXPRESSION "^sse2 and avx2\nsame results: true\nsame kernels: false")
endforeach()
add_test(NAME linking/callers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/callers.sh $<TARGET_OBJECTS:on_avx2>)

add_part(product product.cpp -DEIGEN_USE_BLAS)
target_link_libraries(product PRIVATE weft::linalg)
add_test(NAME linking/blas COMMAND ${CMAKE_NM} $<TARGET_OBJECTS:product>)
set_tests_properties(linking/blas PROPERTIES PASS_REGULAR_EXPRESSION " U sgemm_")

find_program(WEFT_QEMU qemu-x86_64)
# Between two header-only files, only this order is safe. library/ has the library's in the worst.
if(WEFT_QEMU)
  add_test(NAME linking/old_cpu COMMAND ${WEFT_QEMU} -cpu Nehalem $<TARGET_FILE:baseline_first>)
  set_tests_properties(linking/old_cpu PROPERTIES PASS_REGULAR_EXPRESSION "sse2 alone")
endif()
