/* The shades of a picture: one for each value if there are few, and otherwise bands of numbers. */
#pragma once

#include "daemon/worker/query/scan.h"

enum { MAX_CATEGORIES = 12, MAX_TEXTS = 60, BANDS = 8, MAX_SHADES = MAX_TEXTS + 2 };

struct legend {
  struct demand demand;
  bool is_scale;
  size_t count;             /* of the categories or bands; NOT_FINITE and NO_VALUE follow them */
  cell values[MAX_SHADES];  /* of each category, rising */
  double bounds[BANDS + 1]; /* the least of each band, and the greatest of the last */
};

/* Looks at all threads. */
enum readiness legend_choose(struct inquiry *inquiry, const struct node *root,
                             struct legend *legend);

size_t legend_shade(const struct legend *legend, cell status, cell value);
size_t legend_band(const struct legend *legend, double value);

/* All but its count of threads. */
Hd__Shade *legend_describe(const struct legend *legend, size_t shade, struct inquiry *inquiry);
