/* Makes one self-contained text of a program, its headers and its -D and -U options. */
#pragma once

#include "daemon/compiler/frontend/clang.h"

enum { FLAT_MAX_MIB = 32 };

/* Gives the text for the driver. Otherwise it gives NULL and sets the result's `log`, and its
 * `missing` if a header was not sent. */
char *flatten(const struct clang *clang, const struct sources *sources, Hd__CompileResult *result);
