# What Conan's own files cannot say: the standard, weft::native, and the components that come from
# the system's CUDA toolkit. find_package(weft) reads this last.

set_property(TARGET weft::weft APPEND PROPERTY INTERFACE_COMPILE_FEATURES cxx_std_20)
if(NOT TARGET weft::native)
  add_library(weft::native INTERFACE IMPORTED)
  target_link_libraries(weft::native INTERFACE weft::weft)
  target_compile_options(weft::native INTERFACE
    $<$<COMPILE_LANG_AND_ID:CXX,GNU,Clang,AppleClang,IntelLLVM>:-march=native>)
  if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    target_compile_options(weft::native INTERFACE -Wa,-muse-unaligned-vector-move)
  endif()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/components.cmake)
foreach(weft_component IN LISTS weft_FIND_COMPONENTS)
  if(weft_component MATCHES "^(cuda|cudnn)$" OR NOT weft_component IN_LIST weft_all_components)
    weft_add_component(${weft_component})
  else()
    set(weft_${weft_component}_missing
      "weft::${weft_component} needs Conan's option weft/*:${weft_component}=True.")
  endif()
  if(TARGET weft::${weft_component})
    set(weft_${weft_component}_FOUND TRUE)
  elseif(weft_FIND_REQUIRED_${weft_component})
    set(weft_FOUND FALSE)
    string(APPEND weft_NOT_FOUND_MESSAGE "${weft_${weft_component}_missing}\n")
  endif()
endforeach()
