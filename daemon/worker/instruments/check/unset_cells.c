/* Carries the knowledge of which bytes are unset from the daemon into the shadow cells, and back.
 *
 * The daemon tracks those bytes between launches (daemon/common/unset.h). It sends them as pieces
 * before a Begin, and gets their new state when the job has ended. shadows.c chooses each
 * granularity so that all the bytes of one cell start with the same state. */
#include "daemon/common/unset.h"
#include "daemon/worker/instruments/check/checker.h"
#include "proto/base/alloc.h"

#include <sys/param.h>

enum {
  /* The bytes whose cells go to or from the device at once. Their cells take at most 8 MiB. */
  WINDOW_BYTES = 256 * UNSET_LEAF_BYTES,
  /* These take about 4 MiB of a message. */
  PIECES_IN_REPORT = 8192,
};

/* What the daemon has sent since the last Begin. */
static struct {
  struct arena arena;
  struct bytes pieces; /* pointers into the arena */
} pending;

void unset_cells_receive(const Hd__Unset *piece) {
  Hd__Unset *copy = must(arena_clone(&pending.arena, &piece->base));
  must_succeed(bytes_append(&pending.pieces, &copy, sizeof(Hd__Unset *)));
}

/* `offset` counts from the piece's start. */
static bool is_unset(const Hd__Unset *piece, uint64_t offset) {
  return !piece->bits.len || piece->bits.data[offset / 8] >> offset % 8 & 1;
}

/* The bitwise or of the offsets at which a run of unset bytes starts or ends. The end of the buffer
 * is no edge, since the last cell may be short. */
static uint64_t edges_of(const Hd__Unset *piece, uint64_t buffer_bytes) {
  uint64_t bytes = piece->end - piece->start;
  uint64_t edges = piece->start | (piece->end == buffer_bytes ? 0 : piece->end);
  for (uint64_t i = 1; piece->bits.len && i < bytes; i++)
    if (is_unset(piece, i) != is_unset(piece, i - 1))
      edges |= piece->start + i;
  return edges;
}

void unset_cells_adopt(struct checker *checker, uint64_t job) {
  size_t bytes = bytes_length(&pending.pieces);
  if (!bytes)
    return;
  Hd__Unset **pieces = must(arena_copy(&pending.arena, bytes_front(&pending.pieces), bytes));
  for (size_t i = 0; i < bytes / sizeof(Hd__Unset *); i++) {
    if (pieces[i]->job != job) /* that job's Begin failed before it got here */
      continue;
    uint32_t object = checker->map->parameters[pieces[i]->argument]->object;
    struct shadow *shadow = &checker->shadows[object];
    if (!shadow->unset_count++)
      shadow->unset = &pieces[i];
    shadow->unset_edges |=
        edges_of(pieces[i], arguments_object_size(&checker->engine->arguments, object));
  }
  checker->unset_arena = pending.arena;
  pending.arena = (struct arena){0};
  bytes_consume(&pending.pieces, bytes);
}

/* The cells of a buffer's bytes, as bytes of the check buffer. */
static struct range cells_of(const struct checker *checker, const struct shadow *shadow,
                             struct range bytes) {
  uint64_t first = first_buffer_cell(checker) + shadow->first_cell;
  return (struct range){(first + bytes.start / shadow->granularity) * sizeof(uint64_t),
                        (first + howmany(bytes.end, shadow->granularity)) * sizeof(uint64_t)};
}

static bool fill_alike(struct checker *checker, struct range cells, uint64_t cell) {
  return !range_size(cells) ||
         device_succeeded(device_enqueue_fill(checker->engine->device, checker->check_buffer.handle,
                                              cells.start, range_size(cells), &cell, sizeof cell,
                                              NULL),
                          "clear the shadow memory");
}

/* The pieces have bits, and each starts where the one before it ends. */
static bool fill_mixed(struct checker *checker, const struct shadow *shadow,
                       Hd__Unset *const *pieces, size_t count) {
  struct range cells =
      cells_of(checker, shadow, (struct range){pieces[0]->start, pieces[count - 1]->end});
  AUTO_FREE uint64_t *states = xalloc(range_size(cells), 1);
  uint64_t *next = states;
  for (size_t i = 0; i < count; i++)
    for (uint64_t offset = 0; offset < pieces[i]->end - pieces[i]->start;
         offset += shadow->granularity)
      *next++ = is_unset(pieces[i], offset) ? 0 : CELL_SET;
  return device_succeeded(device_write(checker->engine->device, checker->check_buffer.handle,
                                       cells.start, range_size(cells), states),
                          "clear the shadow memory");
}

static bool fill_buffer(struct checker *checker, const struct shadow *shadow) {
  bool filled = true;
  for (size_t first = 0, end; filled && first < shadow->unset_count; first = end) {
    const Hd__Unset *piece = shadow->unset[first];
    end = first + 1;
    if (!piece->bits.len) {
      filled = fill_alike(checker,
                          cells_of(checker, shadow, (struct range){piece->start, piece->end}), 0);
      continue;
    }
    while (end < shadow->unset_count && shadow->unset[end]->bits.len &&
           shadow->unset[end]->start == shadow->unset[end - 1]->end &&
           shadow->unset[end]->end - piece->start <= WINDOW_BYTES)
      end++;
    filled = fill_mixed(checker, shadow, shadow->unset + first, end - first);
  }
  return filled;
}

bool unset_cells_fill(struct checker *checker) {
  struct range all = {first_buffer_cell(checker) * sizeof(uint64_t), check_buffer_bytes(checker)};
  bool filled = fill_alike(checker, all, CELL_SET);
  for (size_t i = 0; filled && i < checker->map->n_objects; i++)
    filled = !checker->shadows[i].granularity || fill_buffer(checker, &checker->shadows[i]);
  return filled;
}

/* Adds a piece for at most UNSET_LEAF_BYTES, or lengthens the last one. */
static void list_piece(Hd__Progress *progress, struct arena *arena, uint32_t argument,
                       struct range range, const uint64_t *cells, uint32_t granularity) {
  uint8_t bits[UNSET_LEAF_BYTES / 8] = {0};
  size_t count = howmany(range_size(range), granularity);
  size_t unset = 0;
  for (size_t i = 0; i < count; i++) {
    if (cells[i] & CELL_SET)
      continue;
    bits[i * granularity / 8] |= (uint8_t)(((1U << granularity) - 1) << i * granularity % 8);
    unset++;
  }
  bool mixed = unset && unset < count;
  Hd__Unset *last = progress->n_unset ? progress->unset[progress->n_unset - 1] : NULL;
  if (!mixed && last && !last->bits.len && last->argument == argument && last->end == range.start &&
      last->written == !unset) {
    last->end = range.end;
    return;
  }
  Hd__Unset *piece = progress->unset[progress->n_unset++] = must(arena_alloc(arena, sizeof *piece));
  hd__unset__init(piece);
  piece->argument = argument;
  piece->start = range.start;
  piece->end = range.end;
  piece->written = !unset;
  if (mixed) {
    piece->bits.len = howmany(range_size(range), 8);
    piece->bits.data = must(arena_copy(arena, bits, piece->bits.len));
  }
}

static bool list_window(struct checker *checker, struct arena *arena, Hd__Progress *progress,
                        const struct shadow *shadow, struct range window) {
  struct range cells = cells_of(checker, shadow, window);
  AUTO_FREE uint64_t *states = xresize(NULL, range_size(cells), 1);
  if (!device_succeeded(device_read(checker->engine->device, checker->check_buffer.handle,
                                    cells.start, range_size(cells), states),
                        "read the shadow memory"))
    return false;
  for (uint64_t at = window.start; at < window.end; at += UNSET_LEAF_BYTES)
    list_piece(progress, arena, checker->reported.argument,
               (struct range){at, MIN(at + UNSET_LEAF_BYTES, window.end)},
               states + (at - window.start) / shadow->granularity, shadow->granularity);
  return true;
}

/* The next bytes of the object to report: those that began unset, unless the kernel has copied
 * unset bytes to others. False if none are left. */
static bool next_window(struct checker *checker, uint32_t object, struct range *window) {
  const struct shadow *shadow = &checker->shadows[object];
  uint64_t start = checker->reported.offset;
  uint64_t end = arguments_object_size(&checker->engine->arguments, object);
  if (!checker->tables[CHECK_BUFFER_COPIED_UNSET]) {
    size_t *piece = &checker->reported.piece;
    while (*piece < shadow->unset_count && shadow->unset[*piece]->end <= start)
      ++*piece;
    if (*piece == shadow->unset_count)
      return false;
    start = MAX(start, shadow->unset[*piece]->start);
    end = shadow->unset[shadow->unset_count - 1]->end;
  }
  *window = (struct range){start, MIN(start + WINDOW_BYTES, end)};
  return start < end;
}

bool unset_cells_report(struct checker *checker, struct arena *arena, Hd__Progress *progress) {
  const Hd__Resumable *map = checker->map;
  while (checks_for(checker, KIND_BIT(UNINITIALIZED)) &&
         checker->reported.argument < map->n_parameters) {
    uint32_t object = map->parameters[checker->reported.argument]->object;
    const struct shadow *shadow = &checker->shadows[object];
    struct range window;
    if (!checker->engine->arguments.bindings[checker->reported.argument].buffer ||
        !map->objects[object]->written || !next_window(checker, object, &window)) {
      checker->reported.argument++;
      checker->reported.piece = checker->reported.offset = 0;
      continue;
    }
    if (progress->n_unset + WINDOW_BYTES / UNSET_LEAF_BYTES > PIECES_IN_REPORT) {
      progress->ended = false;
      break;
    }
    if (!progress->unset)
      progress->unset = must(arena_array(arena, PIECES_IN_REPORT, sizeof(Hd__Unset *)));
    if (!list_window(checker, arena, progress, shadow, window))
      return false;
    checker->reported.offset = window.end;
  }
  return true;
}
