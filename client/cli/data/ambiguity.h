/* Finds tables of numbers that can be read in two ways, so that they are refused until --table
 * settles it:
 *
 *   12,5        0,1,2          0,1.5
 *   13,25       0.5,1.5,2.5    1,2.5
 *
 * The first may be one column with decimal commas. The second may start with the heading that
 * pandas gives unnamed columns, and the third with its row numbers. Each doubt is raised by the
 * first row, and stands until some row rules it out. */
#pragma once

#include "data/element.h"
#include "data/rows.h"
#include "data/table_options.h"

struct doubts {
  bool one_number;       /* each row is one number, cut at its decimal or thousands marks */
  bool zero_padded;      /* some field after the first is like "05", which no program writes */
  bool numbered_columns; /* the first row is a heading */
  bool numbered_rows;    /* the first column is an index */
  bool quoted;           /* the first row starts with a quote */
  bool counts_up;        /* the fields are 0, 1, 2 and so on throughout, as iota: makes them */
  bool whole, fractions; /* the kinds of number below the first row */
  size_t rows, fields;
};

/* What the rest of the file and the argument's type say of the rows. */
struct table_facts {
  const struct table_options *options;
  const struct rows *rows;
  const struct element *element;
  size_t line;          /* of the first row */
  size_t width;         /* of each row, without any index */
  size_t heading_width; /* 0 without a heading */
};

/* Takes in a row of data, before its fields are rewritten. `*doubts` starts as zeros. */
void doubts_weigh(struct doubts *doubts, const struct row *row);

/* Refuses the table if a doubt stands. `name` is the file's, for a note. */
bool doubts_settle(const struct doubts *doubts, const struct table_facts *facts, const char *name);
