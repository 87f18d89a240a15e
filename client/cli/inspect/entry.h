/* A thread's value, for programs. Numbers keep the daemon's digits, which read back exactly. */
#pragma once

#include <heddle.h>
#include <stdio.h>

bool cell_is_number(const heddle_cell *cell);

/* An empty cell is null. NaN, infinities and integers past 2^53 are strings. */
void cell_write_json(FILE *stream, const heddle_cell *cell);
void cell_write_csv(FILE *stream, const heddle_cell *cell);
