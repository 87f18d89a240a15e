#include "daemon/worker/query/records.h"

#include "proto/base/alloc.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

datum *records_add(struct records *records, size_t count) {
  if (!records->words || records->count + count > records->capacity) {
    records->capacity = MAX(2 * records->capacity, records->count + count);
    records->words = xresize(records->words, records->capacity, records->width * sizeof(datum));
  }
  datum *first = record_at(records, records->count);
  records->count += count;
  return memset(first, 0, count * records->width * sizeof(datum));
}

void records_free(struct records *records) {
  free(records->words);
  *records = (struct records){.width = records->width};
}

struct field field_append(size_t *width, const struct node *node, const struct type *type) {
  struct field field = {node, type, .word = (uint32_t)*width};
  *width += 1 + type->lanes;
  return field;
}

void records_store(struct records *records, size_t first, size_t count, const struct field *field,
                   const struct results *results) {
  for (unsigned word = 0; word <= field->type->lanes; word++) {
    const datum *column = word ? results->outputs[word - 1] : results->status;
    for (size_t i = 0; i < count; i++)
      record_at(records, first + i)[field->word + word] = column[i];
  }
}

struct ranked {
  uint64_t rank;
  uint32_t index;
};

/* A least-significant-digit radix sort, which skips the digits that all ranks share. */
static void sort_ranked(struct ranked **items, struct ranked **spare, size_t count) {
  enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };
  uint64_t varying = 0;
  bool sorted = true;
  for (size_t i = 1; i < count; i++) {
    varying |= (*items)[i].rank ^ (*items)[0].rank;
    sorted &= (*items)[i - 1].rank <= (*items)[i].rank;
  }
  while (varying && !sorted) {
    int shift = __builtin_ctzl(varying);
    varying &= ~((DIGITS - 1UL) << shift);
    struct ranked *from = *items, *to = *spare;
    uint32_t starts[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
      starts[(from[i].rank >> shift) % DIGITS + 1]++;
    for (size_t digit = 0; digit < DIGITS; digit++)
      starts[digit + 1] += starts[digit];
    for (size_t i = 0; i < count; i++)
      to[starts[(from[i].rank >> shift) % DIGITS]++] = from[i];
    *items = to;
    *spare = from;
  }
}

/* `word` is 0 for the field's status, and then counts its lanes. */
static uint64_t rank_of(const datum *record, const struct field *field, unsigned word) {
  datum value = record[field->word + word];
  enum scalar scalar = field->type->scalar;
  if (!word)
    return value;
  bool is_nan = is_real(scalar) && isnan(datum_to_double(scalar, value));
  return field->descending && !is_nan ? ~datum_rank(scalar, value) : datum_rank(scalar, value);
}

/* Each pass is stable, so the words are taken from the one that matters least. */
uint32_t *records_sort(const struct records *records, const struct field *fields, size_t count) {
  struct ranked *items = xresize(NULL, records->count, sizeof *items);
  struct ranked *spare = xresize(NULL, records->count, sizeof *spare);
  for (uint32_t i = 0; i < records->count; i++)
    items[i].index = i;
  AUTO_FREE datum *varying = xalloc(records->width, sizeof *varying);
  for (size_t i = 1; i < records->count; i++)
    for (size_t word = 0; word < records->width; word++)
      varying[word] |= record_at(records, i)[word] ^ records->words[word];

  while (count--)
    for (unsigned word = fields[count].type->lanes + 1; word--;) {
      if (!varying[fields[count].word + word])
        continue;
      for (size_t i = 0; i < records->count; i++)
        items[i].rank = rank_of(record_at(records, items[i].index), &fields[count], word);
      sort_ranked(&items, &spare, records->count);
    }
  free(spare);
  uint32_t *order = xresize(NULL, records->count, sizeof *order);
  for (size_t i = 0; i < records->count; i++)
    order[i] = items[i].index;
  free(items);
  return order;
}
