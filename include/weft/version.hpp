#pragma once

// CMake reads the project's version from here.

#define WEFT_VERSION_MAJOR 0
#define WEFT_VERSION_MINOR 4
#define WEFT_VERSION_PATCH 0
