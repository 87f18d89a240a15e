/* What `heddle tune` stored, for a launch that gives no --local. */
#pragma once

#include "job/variants.h"

/* Takes the winner's macros, variant and size, all or none. If it does, `variants` are built with
 * those macros and `*chosen` is the one that won; otherwise the request becomes untuned. */
bool winner_take(struct request *request, const struct session *session, struct variants *variants,
                 size_t *chosen, bool *taken);

/* The options with a -D added for each macro. Free the result's `options`. */
heddle_build_options build_with_macros(heddle_build_options build, const char *const *macros,
                                       size_t count);

/* "TILE=16 N=4", to be freed. Each macro follows `prefix`. */
char *macros_format(const char *prefix, const char *const *macros, size_t count);
