# The warnings that weft's own programs are built with. Users never link this target.
option(WEFT_WARNINGS_AS_ERRORS "Fail on a warning in weft's own programs" OFF)

add_library(weft_warnings INTERFACE)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  target_compile_options(weft_warnings INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wconversion;-Wshadow>")
  if(WEFT_WARNINGS_AS_ERRORS)
    target_compile_options(weft_warnings INTERFACE
      $<IF:$<COMPILE_LANGUAGE:CUDA>,--Werror=all-warnings,-Werror>)
  endif()
endif()
