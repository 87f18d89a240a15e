/* Reads .csv, .tsv and .txt files as NumPy, pandas, R, spreadsheets and people save them.
 *
 * rows.h cuts the text into fields, heading.h deals with what stands above the data, and
 * decimal_mark.h with the spelling of numbers. A file that could be read in two ways is refused
 * (ambiguity.h), with a hint at the --table word that settles it (table_options.h). */
#pragma once

#include "data/array.h"
#include "data/table_options.h"

/* `text` has a NUL after its `length` bytes. `name` is for the notes about what was skipped. */
bool delimited_read(const char *name, const char *text, size_t length,
                    const struct table_options *options, const struct element *element,
                    const struct array_sink *sink);
