# cmake -P coverage.cmake: fails for a public op that the tests in this folder never call, unless it
# is listed here with its reason. Every primitive is reached only through such ops.
cmake_minimum_required(VERSION 3.21)

set(gives_no_floats all any argmin nanargmin isinf isfinite equal not_equal less less_equal greater
  greater_equal logical_and logical_or logical_xor logical_not fuse_any fuse_all fuse_count compare_along_into)
set(takes_no_floats one_hot scatter_or select_or from_data)
set(reads_only_the_shape empty_like zeros_like ones_like full_like)
set(excused ${gives_no_floats} ${takes_no_floats} ${reads_only_the_shape})

file(GLOB tests ${CMAKE_CURRENT_LIST_DIR}/*pp)
set(calls "")
foreach(test ${tests})
  file(READ ${test} text)
  string(APPEND calls "${text}")
endforeach()

set(root ${CMAKE_CURRENT_LIST_DIR}/../../include/weft)
file(GLOB_RECURSE headers ${root}/ops/*.hpp ${root}/linalg/*.hpp ${root}/fft/*.hpp ${root}/nn/*.hpp)
set(ops "")
foreach(header ${headers})
  file(READ ${header} text)
  if(NOT text MATCHES "\n(namespace weft(::nn|::fft|::linalg)?::inline WEFT_ISA|inline namespace WEFT_ISA) {(.*)")
    continue()
  endif()
  string(REGEX REPLACE "\n}  // namespace.*" "" public "${CMAKE_MATCH_3}")
  # An op takes a tensor or a view as a forwarding reference.
  string(REGEX MATCHALL "[a-z][a-z_0-9]*\\([^(){};]*[A-Z][A-Za-z]*&&" signatures "${public}")
  list(TRANSFORM signatures REPLACE "\\(.*" "")
  list(APPEND ops ${signatures})
endforeach()
list(REMOVE_DUPLICATES ops)
list(FILTER ops EXCLUDE REGEX "^operator")
list(LENGTH ops count)
if(count LESS 200)
  message(SEND_ERROR "Only ${count} ops were found, so the pattern for them is out of date")
endif()

foreach(op IN LISTS ops)
  if(NOT op IN_LIST excused AND NOT calls MATCHES "[^a-z_0-9]${op}(<[a-z0-9_]+>)?\\(")
    message(SEND_ERROR "${op} has no test of its gradient, and no reason in ${CMAKE_CURRENT_LIST_FILE}")
  endif()
endforeach()
