/* Reads and writes .bin files. They hold elements exactly as the device lays them out, padding
 * included, and nothing else, so their shape has one axis. */
#pragma once

#include <stdio.h>

#include "data/array.h"

bool raw_read(FILE *stream, const struct element *element, const struct array_sink *sink);
void raw_write(FILE *stream, const struct array *array);
