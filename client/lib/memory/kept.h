/* Labels of kept buffers. */
#pragma once

#include <heddle.h>

/* Needs no lock. */
heddle_status label_check(const char *label);
