/* Makes one self-contained text of a program, its headers and the preprocessor's options. This
 * *flat text* is what both clang and the driver compile.
 *
 * A driver would look for headers on the daemon's machine, where the user's files are not. So each
 * include that is reached is replaced by its header, with #line marks that keep the user's files
 * and lines in messages. The program is not preprocessed: the driver's own macros must still apply.
 *
 *   -DN=4                    #define N 4
 *   #include "pair.h"        #line 1 "pair.h"
 *   pair p[N];               typedef int2 pair;
 *                            #line 2 "k.cl"
 *                            pair p[N]; */
#pragma once

#include "daemon/compiler/frontend/clang.h"

enum { FLAT_MAX_MIB = 32 };

/* Gives the text for the driver. Otherwise it gives NULL and sets the result's `log`, and its
 * `missing` if a header was not sent. */
char *flatten(const struct clang *clang, const struct sources *sources, Hd__CompileResult *result);
