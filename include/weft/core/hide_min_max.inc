// <windows.h> may have defined `min` and `max` as macros, which would break weft's own functions.
// So each public header opens with this file and closes with restore_min_max.inc. The pairs nest.

#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max
