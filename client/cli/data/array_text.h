/* Writes an array as delimited text or as JSON. Each number gets the fewest digits that read back
 * as the same value. A failed write shows in the stream's error flag. */
#pragma once

#include <stdio.h>

#include "data/array.h"

/* A line for each element of a list or of structs, which get a heading; otherwise a line for each
 * run of the last axis. */
void array_write_delimited(FILE *stream, const struct array *array, char separator);

/* Nested lists, with structs as objects. What JSON's numbers cannot hold is a string. */
void array_write_json(FILE *stream, const struct array *array);
