# Debian's xsimd 8 asks for the optional xtl without providing it, which would end up as -lxtl.
get_target_property(weft_xsimd_links xsimd INTERFACE_LINK_LIBRARIES)
if(weft_xsimd_links STREQUAL "xtl" AND NOT TARGET xtl)
  set_target_properties(xsimd PROPERTIES INTERFACE_LINK_LIBRARIES "")
endif()
