/* What a filter says of many groups at once, without a look at their threads. */
#pragma once

#include "daemon/worker/expr/evaluate.h"

enum verdict { UNDECIDED, NONE_PASS, ALL_PASS, ALL_OUT_OF_SCOPE };

/* `sample` is NULL, or has one thread that all the groups' threads equal but for coordinates. */
enum verdict filter_verdict(const struct formula *filter, const struct symbols *symbols,
                            struct range groups, const struct batch *sample);
