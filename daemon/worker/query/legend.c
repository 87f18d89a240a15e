#include "daemon/worker/query/legend.h"

#include "daemon/worker/query/format.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/* What one part of a scan has seen. Past MAX_TEXTS, values are no longer listed. */
struct survey {
  enum scalar scalar;
  size_t count;
  cell values[MAX_TEXTS + 1];
  double least;
  double greatest;
};

static void survey_value(struct survey *survey, cell value) {
  double number = cell_to_double(survey->scalar, value);
  if (!isfinite(number))
    return;
  survey->least = MIN(survey->least, number);
  survey->greatest = MAX(survey->greatest, number);
  if (survey->count > MAX_TEXTS)
    return;
  size_t at = 0;
  while (at < survey->count &&
         cell_rank(survey->scalar, survey->values[at]) < cell_rank(survey->scalar, value))
    at++;
  if (at < survey->count && survey->values[at] == value)
    return;
  memmove(survey->values + at + 1, survey->values + at, (survey->count++ - at) * sizeof value);
  survey->values[at] = value;
}

static bool survey_batch(void *consumer, unsigned part, const struct batch *batch,
                         const struct results *results) {
  struct survey *survey = (struct survey *)consumer + part;
  const cell *values = results->outputs[0];
  for (size_t i = 0; i < batch->count; i++)
    if (!results->status[i] && (!i || results->status[i - 1] || values[i] != values[i - 1]))
      survey_value(survey, values[i]);
  return true;
}

/* Bands of integers start at integers. Halves are taken first, since the span may not be finite. */
static void make_bands(struct legend *legend, const struct survey *survey) {
  legend->is_scale = true;
  legend->count = BANDS;
  double width = survey->greatest / BANDS - survey->least / BANDS;
  for (size_t i = 0; i < BANDS; i++) {
    double half = width * (double)i / 2;
    legend->bounds[i] = survey->least + half + half;
    if (!is_real(survey->scalar))
      legend->bounds[i] = ceil(legend->bounds[i]);
  }
  legend->bounds[BANDS] = survey->greatest;
}

enum readiness legend_choose(struct inquiry *inquiry, const struct node *root,
                             struct legend *legend) {
  struct survey parts[MAX_PARALLEL_PARTS];
  struct scan scan = {inquiry, .demands = &legend->demand, .demand_count = 1,
                      .consume = survey_batch, .consumer = parts};
  AWAIT(scan_select(&scan, NULL, false));
  AWAIT(scan_demand(&scan, root, AS_KEY, NEED_VALUES, &legend->demand));
  const struct type *type = legend->demand.formula.type;
  if (type->lanes > 1 || type->kind == TYPE_POINTER)
    return blame(&inquiry->context, root->span,
                 "a map needs one number or text for each thread, not a value of type %s",
                 type->name);
  for (size_t i = 0; i < MAX_PARALLEL_PARTS; i++)
    parts[i] = (struct survey){type->scalar, .least = INFINITY, .greatest = -INFINITY};
  AWAIT(scan_run(&scan));

  struct survey *all = parts;
  for (const struct survey *part = parts + 1; part < parts + MAX_PARALLEL_PARTS; part++) {
    for (size_t i = 0; i < part->count; i++)
      survey_value(all, part->values[i]);
    all->least = MIN(all->least, part->least);
    all->greatest = MAX(all->greatest, part->greatest);
  }
  if (type->kind == TYPE_TEXT && all->count > MAX_TEXTS)
    return blame(&inquiry->context, root->span, "a map can show at most %d different texts",
                 MAX_TEXTS);
  if (type->kind != TYPE_TEXT && all->count > MAX_CATEGORIES) {
    make_bands(legend, all);
  } else {
    legend->count = all->count;
    memcpy(legend->values, all->values, all->count * sizeof(cell));
  }
  return READY;
}

size_t legend_band(const struct legend *legend, double value) {
  size_t band = 0;
  for (size_t i = 1; i < BANDS; i++)
    band += value >= legend->bounds[i];
  return band;
}

size_t legend_shade(const struct legend *legend, cell status, cell value) {
  if (status)
    return legend->count + 1;
  if (legend->is_scale) {
    double number = cell_to_double(legend->demand.formula.type->scalar, value);
    return isfinite(number) ? legend_band(legend, number) : legend->count;
  }
  size_t shade = 0;
  while (shade < legend->count && legend->values[shade] != value)
    shade++;
  return shade;
}

static void label_band(const struct legend *legend, size_t band, struct bytes *label) {
  double low = legend->bounds[band], high = legend->bounds[band + 1];
  if (!is_real(legend->demand.formula.type->scalar)) {
    high -= band + 1 < BANDS;
    text_format(label, "%.0f", low + 0.0);
    if (high > low)
      text_format(label, " to %.0f", high + 0.0);
    return;
  }
  /* Enough digits to tell the bounds apart. */
  double lost = high > low ? log10(fmax(fabs(low), fabs(high)) / (high - low)) : 0;
  int digits = (int)fmin(3 + fmax(ceil(lost), 1), 17);
  text_format(label, "%.*g to %.*g", digits, low, digits, high);
}

Hd__Shade *legend_describe(const struct legend *legend, size_t shade, struct inquiry *inquiry) {
  Hd__Shade *entry = NEW_MESSAGE(inquiry->arena, Hd__Shade, HD__SHADE__INIT);
  struct bytes label = {0};
  if (shade >= legend->count) {
    entry->kind = shade == legend->count ? HD__SHADE__KIND__NOT_FINITE : HD__SHADE__KIND__NO_VALUE;
    text_add(&label, shade == legend->count ? "nan or inf" : "no value");
  } else if (legend->is_scale) {
    entry->kind = HD__SHADE__KIND__SCALE;
    label_band(legend, shade, &label);
  } else {
    struct printer printer = {.symbols = inquiry->context.symbols, .text = &label};
    print_value(&printer, legend->demand.formula.type, HAS_VALUE, &legend->values[shade]);
  }
  entry->label = text_finish(&label, inquiry->arena);
  return entry;
}
