#include "daemon/worker/expr/memory.h"

#include <sys/param.h>

enum { PREFETCH_THREADS = 32 };

static const uint8_t zeros[FRAME_GRANULE];

/* What the checks need to know of an object. */
struct extent {
  uint64_t number;
  Hd__Object__Space space;
  uint64_t size;
  uint64_t frame_offset;
};

static struct extent extent_of(struct debuggee *debuggee, uint64_t number) {
  const Hd__Resumable *map = debuggee->facts->map;
  if (number >= map->n_objects || map->objects[number]->space == HD__OBJECT__SPACE__NOWHERE)
    return (struct extent){.number = number};
  const Hd__Object *object = map->objects[number];
  return (struct extent){number, object->space, debuggee->object_size(debuggee, number),
                         object->offset};
}

static inline enum status check(const struct extent *extent, uint32_t slot, uint64_t offset,
                                uint64_t size) {
  if (!extent->number)
    return NULL_POINTER;
  if (offset > extent->size || size > extent->size - offset)
    return OUT_OF_BOUNDS;
  bool of_group =
      extent->space == HD__OBJECT__SPACE__PRIVATE || extent->space == HD__OBJECT__SPACE__LOCAL;
  return of_group && slot == NO_SLOT ? INACTIVE : HAS_VALUE;
}

static void read_frame(struct reader reader, uint64_t offset, uint8_t *data, size_t size) {
  while (size) {
    size_t piece = MIN(size, FRAME_GRANULE - offset % FRAME_GRANULE);
    struct frame_column column =
        reader.debuggee->frame_column(reader.debuggee, reader.slot, offset);
    memcpy(data, column.base + reader.local * column.stride, piece);
    data += piece;
    offset += piece;
    size -= piece;
  }
}

enum status memory_read(struct reader reader, struct address address, void *data, size_t size) {
  struct extent extent = extent_of(reader.debuggee, address.object);
  enum status status = check(&extent, reader.slot, address.offset, size);
  if (status || !size)
    return status;
  if (extent.space == HD__OBJECT__SPACE__PRIVATE) {
    read_frame(reader, extent.frame_offset + address.offset, data, size);
  } else {
    struct range wanted = {address.offset, address.offset + size};
    uint32_t slot = reader.slot == NO_SLOT ? 0 : reader.slot;
    memcpy(data,
           reader.debuggee->object(reader.debuggee, slot, (uint32_t)address.object, wanted) +
               address.offset,
           size);
  }
  return HAS_VALUE;
}

/* Each case copies a constant size, and so is one instruction. */
static inline datum read_datum(enum scalar scalar, unsigned size, const uint8_t *data) {
  uint64_t wide;
  uint32_t word;
  uint16_t narrow;
  switch (size) {
  case sizeof wide:
    memcpy(&wide, data, sizeof wide);
    return wide;
  case sizeof word:
    memcpy(&word, data, sizeof word);
    return scalar == I32 ? (datum)(int32_t)word : word;
  case sizeof narrow:
    memcpy(&narrow, data, sizeof narrow);
    return datum_wrap(scalar, narrow);
  default:
    return datum_wrap(scalar, *data);
  }
}

void memory_frame(const struct batch *batch, const struct instruction *instruction,
                  datum *restrict out) {
  const uint64_t offset =
      batch->symbols->map->objects[instruction->detail]->offset + instruction->value;
  const enum scalar scalar = instruction->scalar;
  const unsigned size = scalar_size(scalar);
  struct frame_column column = {zeros, 0};
  uint32_t slot = NO_SLOT;
  for (size_t i = 0; i < batch->count; i++) {
    if (batch->slot[i] != slot) {
      slot = batch->slot[i];
      column = slot == NO_SLOT ? (struct frame_column){zeros, 0}
                               : batch->debuggee->frame_column(batch->debuggee, slot, offset);
    }
    const uint8_t *address = column.base + batch->local[i] * column.stride;
    __builtin_prefetch(address + PREFETCH_THREADS * column.stride);
    out[i] = read_datum(scalar, size, address);
  }
}

void memory_readable(const struct batch *batch, const struct instruction *instruction,
                     const datum *objects, const datum *offsets, datum *restrict out) {
  struct extent extent = {0};
  for (size_t i = 0; i < batch->count; i++) {
    if (objects[i] != extent.number)
      extent = extent_of(batch->debuggee, objects[i]);
    out[i] = check(&extent, batch->slot[i], offsets[i], instruction->value);
  }
}

/* For a run of threads that read one copy of an object, which is fetched once for them all. */
static void load_shared(const struct batch *batch, enum scalar scalar, const struct extent *extent,
                        struct range run, const datum *offsets, datum *restrict out) {
  const unsigned size = scalar_size(scalar);
  const uint32_t slot = batch->slot[run.start];
  struct range wanted = {UINT64_MAX, 0};
  for (size_t i = run.start; i < run.end; i++)
    if (!check(extent, slot, offsets[i], size))
      wanted = (struct range){MIN(wanted.start, offsets[i]), MAX(wanted.end, offsets[i] + size)};
  const uint8_t *data = NULL;
  if (wanted.end)
    data = batch->debuggee->object(batch->debuggee, slot == NO_SLOT ? 0 : slot,
                                   (uint32_t)extent->number, wanted);
  for (size_t i = run.start; i < run.end; i++)
    out[i] =
        data && offsets[i] <= wanted.end - size ? read_datum(scalar, size, data + offsets[i]) : 0;
}

/* The granule of a group's frames that was last asked for. Neighbours often want the same one. */
struct granule {
  uint32_t slot;
  uint64_t start;
  struct frame_column column;
};

static inline const uint8_t *private_address(struct granule *last, struct reader reader,
                                             uint64_t offset) {
  uint64_t start = offset - offset % FRAME_GRANULE;
  if (last->slot != reader.slot || last->start != start)
    *last = (struct granule){reader.slot, start,
                             reader.debuggee->frame_column(reader.debuggee, reader.slot, start)};
  return last->column.base + reader.local * last->column.stride + (offset - start);
}

/* All addresses are found before any is read, so that the cache misses overlap. */
static void load_private(const struct batch *batch, enum scalar scalar, const struct extent *extent,
                         struct range run, const datum *offsets, datum *restrict out) {
  const unsigned size = scalar_size(scalar);
  const uint8_t *addresses[BATCH_THREADS];
  struct granule last = {.slot = NO_SLOT};
  uint8_t copies[BATCH_THREADS][sizeof(datum)]; /* of values that lie across two granules */
  for (size_t i = run.start; i < run.end; i++) {
    struct reader reader = {batch->debuggee, batch->slot[i], batch->local[i]};
    uint64_t offset = extent->frame_offset + offsets[i];
    if (check(extent, reader.slot, offsets[i], size)) {
      addresses[i] = zeros;
    } else if (offset % FRAME_GRANULE + size > FRAME_GRANULE) {
      read_frame(reader, offset, copies[i], size);
      addresses[i] = copies[i];
    } else {
      addresses[i] = private_address(&last, reader, offset);
      __builtin_prefetch(addresses[i]);
    }
  }
  for (size_t i = run.start; i < run.end; i++)
    out[i] = read_datum(scalar, size, addresses[i]);
}

void memory_load(const struct batch *batch, const struct instruction *instruction,
                 const datum *objects, const datum *offsets, datum *restrict out) {
  for (struct range run = {0, 0}; run.end < batch->count;) {
    run.start = run.end;
    struct extent extent = extent_of(batch->debuggee, objects[run.start]);
    bool by_group = extent.space == HD__OBJECT__SPACE__LOCAL;
    while (run.end < batch->count && objects[run.end] == extent.number &&
           (!by_group || batch->slot[run.end] == batch->slot[run.start]))
      run.end++;
    if (extent.space == HD__OBJECT__SPACE__PRIVATE)
      load_private(batch, instruction->scalar, &extent, run, offsets, out);
    else
      load_shared(batch, instruction->scalar, &extent, run, offsets, out);
  }
}
