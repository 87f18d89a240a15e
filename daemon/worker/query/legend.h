/* Chooses the legend of a picture, which maps each value of an expression to a shade.
 *
 * A scan over all threads finds the distinct values. If there are few, each is a category with a
 * shade of its own. Otherwise the range from the least to the greatest is cut into bands of equal
 * width. Two more shades stand for numbers that are not finite, and for threads without a value. */
#pragma once

#include "daemon/worker/query/scan.h"

enum { MAX_CATEGORIES = 12, MAX_TEXTS = 60, BANDS = 8, MAX_SHADES = MAX_TEXTS + 2 };

struct legend {
  struct projection projection;
  bool is_scale;
  size_t count;             /* of the categories or bands; NOT_FINITE and NO_VALUE follow them */
  datum values[MAX_SHADES]; /* of each category, rising */
  double bounds[BANDS + 1]; /* the least of each band, and the greatest of the last */
};

/* Binds the expression, and scans all threads for its values. */
enum readiness legend_choose(struct request *request, const struct node *root,
                             struct legend *legend);

size_t legend_shade(const struct legend *legend, datum status, datum value);
size_t legend_band(const struct legend *legend, double value);

/* Gives the legend's entry for a shade. The caller fills in its count of threads. */
Hd__Shade *legend_describe(const struct legend *legend, size_t shade, struct request *request);
