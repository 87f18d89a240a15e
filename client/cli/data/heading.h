/* The rows above a table's data. The last of them is the heading, unless an earlier one names the
 * element's members; the others are titles and units. A comment stands in for a heading that is
 * missing, because numpy.savetxt writes its heading as one. */
#pragma once

#include "data/element.h"
#include "data/rows.h"
#include "data/table_options.h"

/* All zeros is none. */
struct heading {
  struct row row;
  size_t *sources;     /* if it names the members: for each of the element's columns, its field */
  size_t skipped_rows; /* all that were offered, but for comments */
  bool may_be_data;    /* so it is an error for the data to start right after it */
};

/* Offers the next row from above the data, which is left empty if it is taken. */
void heading_offer(struct heading *heading, struct row *row, const struct element *element);

/* Checks the heading against the first row of data, and gives the table's width. */
bool heading_fit(struct heading *heading, const struct row *first, const struct element *element,
                 const struct table_options *options, size_t *width);

void heading_clear(struct heading *heading);
