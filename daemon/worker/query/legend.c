#include "daemon/worker/query/legend.h"

#include "daemon/worker/query/format.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/* What one part of a scan has seen. Past MAX_TEXTS, values are no longer listed. */
struct statistics {
  enum scalar scalar;
  size_t count;
  datum values[MAX_TEXTS + 1];
  double least;
  double greatest;
};

static void note_value(struct statistics *statistics, datum value) {
  double number = datum_to_double(statistics->scalar, value);
  if (!isfinite(number))
    return;
  statistics->least = MIN(statistics->least, number);
  statistics->greatest = MAX(statistics->greatest, number);
  if (statistics->count > MAX_TEXTS)
    return;
  size_t at = 0;
  while (at < statistics->count && datum_rank(statistics->scalar, statistics->values[at]) <
                                       datum_rank(statistics->scalar, value))
    at++;
  if (at < statistics->count && statistics->values[at] == value)
    return;
  memmove(statistics->values + at + 1, statistics->values + at,
          (statistics->count++ - at) * sizeof value);
  statistics->values[at] = value;
}

static bool note_batch(void *consumer, unsigned part, const struct batch *batch,
                       const struct results *results) {
  struct statistics *statistics = (struct statistics *)consumer + part;
  const datum *values = results->outputs[0];
  for (size_t i = 0; i < batch->count; i++)
    if (!results->status[i] && (!i || results->status[i - 1] || values[i] != values[i - 1]))
      note_value(statistics, values[i]);
  return true;
}

/* Bands of integers start at integers. Halves are taken first, since the span may not be finite. */
static void make_bands(struct legend *legend, const struct statistics *statistics) {
  legend->is_scale = true;
  legend->count = BANDS;
  double width = statistics->greatest / BANDS - statistics->least / BANDS;
  for (size_t i = 0; i < BANDS; i++) {
    double half = width * (double)i / 2;
    legend->bounds[i] = statistics->least + half + half;
    if (!is_real(statistics->scalar))
      legend->bounds[i] = ceil(legend->bounds[i]);
  }
  legend->bounds[BANDS] = statistics->greatest;
}

enum readiness legend_choose(struct request *request, const struct node *root,
                             struct legend *legend) {
  struct statistics parts[MAX_PARALLEL_PARTS];
  struct scan scan = {request, .projections = &legend->projection, .projection_count = 1,
                      .consume = note_batch, .consumer = parts};
  AWAIT(scan_select(&scan, NULL, false));
  AWAIT(scan_project(&scan, root, AS_KEY, NEED_VALUES, &legend->projection));
  const struct type *type = legend->projection.formula.type;
  if (type->lanes > 1 || type->kind == TYPE_POINTER)
    return diagnose(&request->context, root->span,
                    "a map needs one number or text for each thread, not a value of type %s",
                    type->name);
  for (size_t i = 0; i < MAX_PARALLEL_PARTS; i++)
    parts[i] = (struct statistics){type->scalar, .least = INFINITY, .greatest = -INFINITY};
  AWAIT(scan_run(&scan));

  struct statistics *all = parts;
  for (const struct statistics *part = parts + 1; part < parts + MAX_PARALLEL_PARTS; part++) {
    for (size_t i = 0; i < part->count; i++)
      note_value(all, part->values[i]);
    all->least = MIN(all->least, part->least);
    all->greatest = MAX(all->greatest, part->greatest);
  }
  if (type->kind == TYPE_TEXT && all->count > MAX_TEXTS)
    return diagnose(&request->context, root->span, "a map can show at most %d different texts",
                    MAX_TEXTS);
  if (type->kind != TYPE_TEXT && all->count > MAX_CATEGORIES) {
    make_bands(legend, all);
  } else {
    legend->count = all->count;
    memcpy(legend->values, all->values, all->count * sizeof(datum));
  }
  return READY;
}

size_t legend_band(const struct legend *legend, double value) {
  size_t band = 0;
  for (size_t i = 1; i < BANDS; i++)
    band += value >= legend->bounds[i];
  return band;
}

size_t legend_shade(const struct legend *legend, datum status, datum value) {
  if (status)
    return legend->count + 1;
  if (legend->is_scale) {
    double number = datum_to_double(legend->projection.formula.type->scalar, value);
    return isfinite(number) ? legend_band(legend, number) : legend->count;
  }
  size_t shade = 0;
  while (shade < legend->count && legend->values[shade] != value)
    shade++;
  return shade;
}

static void label_band(const struct legend *legend, size_t band, struct bytes *label) {
  double low = legend->bounds[band], high = legend->bounds[band + 1];
  if (!is_real(legend->projection.formula.type->scalar)) {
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

Hd__Shade *legend_describe(const struct legend *legend, size_t shade, struct request *request) {
  Hd__Shade *entry = NEW_MESSAGE(request->arena, Hd__Shade, HD__SHADE__INIT);
  struct bytes label = {0};
  if (shade >= legend->count) {
    entry->kind = shade == legend->count ? HD__SHADE__KIND__NOT_FINITE : HD__SHADE__KIND__NO_VALUE;
    text_add(&label, shade == legend->count ? "nan or inf" : "no value");
  } else if (legend->is_scale) {
    entry->kind = HD__SHADE__KIND__SCALE;
    label_band(legend, shade, &label);
  } else {
    print_leaf(&label,
               &(struct value){request->context.symbols, .type = legend->projection.formula.type,
                               .lanes = {legend->values[shade]}});
  }
  entry->label = text_finish(&label, request->arena);
  return entry;
}
