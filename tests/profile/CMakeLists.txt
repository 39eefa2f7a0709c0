# The programs that profile_test.cpp runs: header-only, and with the library if that is built.
set(builds weft)
if(WEFT_BUILD_LIBRARY)
  list(APPEND builds compiled)
endif()

# add_profiled(<name> <component> <source>...): WEFT_<NAME>_PROGRAMS lists the paths of the builds.
function(add_profiled name component)
  set(paths "")
  foreach(build IN LISTS builds)
    add_executable(${name}_${build} ${ARGN})
    target_link_libraries(${name}_${build} PRIVATE weft::${build} ${component} weft_warnings)
    target_compile_options(${name}_${build} PRIVATE -O0)
    add_dependencies(weft_tests ${name}_${build})
    list(APPEND paths "\"$<TARGET_FILE:${name}_${build}>\"")
  endforeach()
  list(JOIN paths "," paths)
  string(TOUPPER ${name} name)
  target_compile_definitions(weft_tests PRIVATE "WEFT_${name}_PROGRAMS=${paths}")
endfunction()

add_profiled(profiled weft::linalg program.cpp)
add_profiled(fused weft::lazy lazy_program.cpp elsewhere.cpp)
