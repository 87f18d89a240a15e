/* Numbers as a device stores them. */
#pragma once

#include <heddle.h>

/* Puts `number` into the first bytes of `*value`. False if more than float rounding would change.
 */
bool scalar_encode(heddle_scalar scalar, long double number, uint64_t *value);
