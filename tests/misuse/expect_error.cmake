# cmake -DTEXT=<text> -DBRIEF=<bool> -P expect_error.cmake -- <command>...: fails unless the command's
# first error is weft's and holds the text. With BRIEF, the errors must also be few and short.
cmake_minimum_required(VERSION 3.21)

set(most_errors 3)
set(most_bytes 20000)

math(EXPR last "${CMAKE_ARGC} - 1")
foreach(i RANGE ${last})
  if(is_command)
    list(APPEND command "${CMAKE_ARGV${i}}")
  elseif(CMAKE_ARGV${i} STREQUAL "--")
    set(is_command TRUE)
  endif()
endforeach()

execute_process(COMMAND ${command} RESULT_VARIABLE failed ERROR_VARIABLE output OUTPUT_VARIABLE output)
string(REGEX MATCHALL "error: " errors "${output}")
string(REGEX MATCH "error: [^\n]*" first "${output}")
list(LENGTH errors count)
string(LENGTH "${output}" bytes)
if(NOT failed OR NOT first MATCHES "weft: .*${TEXT}"
    OR (BRIEF AND (count GREATER most_errors OR bytes GREATER most_bytes)))
  message(FATAL_ERROR "There are ${count} errors in ${bytes} bytes, and the first must say '${TEXT}':\n${output}")
endif()
