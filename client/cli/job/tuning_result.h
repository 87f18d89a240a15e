/* Applies what `heddle tune` stored to a launch that gives no --local. The library applies a stored
 * local size by itself, but cannot rebuild a program with the stored macros, nor evaluate a
 * `local:` size for that group. This module does both first. */
#pragma once

#include "job/variants.h"

/* Takes the result's macros, variant and size, all or none. If it does, `variants` are built with
 * those macros and `*chosen` is the one that won; otherwise the request becomes untuned. */
bool tuning_result_take(struct request *request, const struct session *session,
                        struct variants *variants, size_t *chosen, bool *taken);

/* The options with a -D added for each macro. Free the result's `options`. */
heddle_build_options build_with_macros(heddle_build_options build, const char *const *macros,
                                       size_t count);

/* "TILE=16 N=4", to be freed. Each macro follows `prefix`. */
char *macros_format(const char *prefix, const char *const *macros, size_t count);
