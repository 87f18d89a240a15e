/* Shows a tuning: its progress on stderr while it runs, and the ranking of the candidates
 * afterwards. */
#pragma once

#include <heddle.h>

#include "support/table.h"

/* On a terminal, one line that is redrawn; elsewhere, a line for each candidate. */
void ranking_show_progress(const heddle_tune_progress *progress, uint32_t dimensions);

void ranking_print(const heddle_tuning *tuning, uint32_t dimensions, enum output_format format);
