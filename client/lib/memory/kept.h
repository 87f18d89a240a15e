/* Kept buffers, which the daemon holds for a user under labels, after their connection has closed.
 * A launch can keep its buffers too, and so shares the check of a label. */
#pragma once

#include <heddle.h>

/* Refuses NULL, and any text that is not a label. Needs no lock. */
heddle_status label_check(const char *label);
