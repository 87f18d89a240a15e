/* Writes one entry of a table, or one value, as JSON or CSV. heddle.h calls it a heddle_cell. A
 * number keeps the digits that it came with, which read back exactly, and never goes through a
 * double. */
#pragma once

#include <heddle.h>
#include <stdio.h>

bool entry_is_number(const heddle_cell *entry);

/* An empty entry is null. NaN, infinities and integers past 2^53 are strings. */
void entry_write_json(FILE *stream, const heddle_cell *entry);
void entry_write_csv(FILE *stream, const heddle_cell *entry);
