/* A spread of the types that a kernel's argument may have. */
#pragma once

#include <heddle.h>

/* Any byte picks one. */
const heddle_type *kernel_type(uint8_t choice);
