/* Makes one self-contained text of a program, its headers and its -D and -U options. */
#pragma once

#include "daemon/compiler/clang.h"

/* Sets the result's driver_source and returns true, or sets its log and perhaps `missing`. */
bool flatten(const struct clang *clang, const struct sources *sources, Hd__CompileResult *result);
