// Undoes the latest hide_min_max.inc.

#pragma pop_macro("max")
#pragma pop_macro("min")
