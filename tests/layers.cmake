# cmake -P layers.cmake: fails on an include that points from one layer to a later one, or between
# the two devices.
cmake_minimum_required(VERSION 3.21)

set(may_use_core core)
set(may_use_backend ${may_use_core} backend)
set(may_use_cpu ${may_use_backend} cpu)
set(may_use_cuda ${may_use_backend} cuda)
set(may_use_tensor.hpp ${may_use_cpu})
set(may_use_ops ${may_use_cpu} tensor.hpp ops)

set(root ${CMAKE_CURRENT_LIST_DIR}/../include/weft)
file(GLOB_RECURSE headers RELATIVE ${root} ${root}/*.hpp)
foreach(header ${headers})
  string(REGEX MATCH "^[^/]*" layer ${header})
  file(STRINGS ${root}/${header} includes REGEX "^#include \"weft/")
  foreach(line IN LISTS includes)
    string(REGEX REPLACE ".*\"weft/([^/\"]*).*" "\\1" used "${line}")
    if(DEFINED may_use_${layer} AND NOT used IN_LIST may_use_${layer})
      message(SEND_ERROR "${header} must not have ${line}")
    endif()
  endforeach()
endforeach()
