/* The host's part in a checked job. Functions that can fail return false, having made the worker's
 * refusal. See docs/internals/checker.md. */
#pragma once

#include "daemon/worker/engine/engine.h"
#include "daemon/worker/instruments/check/check_buffer.h"
#include "proto/messages/rules.h"

#include <stdio.h>

struct shadow {
  uint32_t grain;      /* 0 if the object has no cells */
  uint64_t first_cell; /* among the buffers' cells, or in a group's local memory */

  /* A buffer's unset bytes as it was launched, in rising order. */
  Hd__Unset **unset;
  size_t unset_count;
  uint64_t unset_edges; /* the bitwise or of the offsets at which set and unset bytes meet */
};

struct checker {
  const Hd__Checks *checks;
  struct shadow *shadows; /* by object */
  uint64_t cells;         /* of all buffers */
  uint64_t shadowed_bytes;
  size_t local_cells_at; /* a group's cells lie from here to the end of its local memory */

  cl_mem check_buffer;
  size_t check_buffer_bytes;
  uint64_t *tables; /* the check buffer up to the witnesses, as it was last read */
  size_t table_words;
  uint64_t witnesses;
  uint32_t racer_bits, thread_bits, item_bits, local_racer_shift;

  struct arena unset_arena; /* holds the shadows' `unset` */
  struct {
    uint32_t argument;
    size_t piece;
    uint64_t offset;
  } reported; /* how far unset_cells_report() has got */
};

static inline bool checks_for(const struct checker *checker, uint32_t kinds) {
  return checker->checks->kinds & kinds;
}

static inline uint64_t first_buffer_cell(const struct checker *checker) {
  return checker->table_words + checker->witnesses;
}

static inline uint64_t checker_bytes(const struct checker *checker) {
  return (first_buffer_cell(checker) + checker->cells) * sizeof(uint64_t);
}

/* ---- checker.c ---- */

/* Once the arguments are bound. Adds notes to the frames, and cells to the local memory. */
bool checker_create(struct machine *machine, Hd__Resumable *map, const Hd__Begin *begin);

/* Once the device is known. Takes what it needs from the budget. */
bool checker_allocate(struct machine *machine, uint64_t *budget);

/* Takes NULL. */
void checker_free(struct machine *machine);

/* The macros that hits.cl and cells.cl need. */
void checker_write_constants(FILE *text, const struct machine *machine);

/* ---- shadows.c ---- */

void shadows_plan(struct machine *machine, const Hd__Begin *begin);

/* For a group that the host starts. */
void shadows_clear_group(struct machine *machine, uint32_t slot);

/* ---- unset_cells.c ---- */

/* Gives the shadows the pieces that the daemon has sent for the job. */
void unset_cells_adopt(struct machine *machine, uint64_t job);

/* Gives the buffers' cells their first state. */
bool unset_cells_fill(struct machine *machine);

/* Once all groups are done and the findings have been read: lists the new state of the bytes that
 * the job may have changed. If that is too much for one message, this clears `progress->ended`, and
 * the next call goes on. */
bool unset_cells_report(struct machine *machine, struct arena *arena, Hd__Progress *progress);

/* ---- findings.c ---- */

/* Whether a comment or a suppression covers the suspect. */
bool suspect_is_allowed(const struct machine *machine, const Hd__Suspect *suspect);

/* Sets the progress's report, and adds to its notes, which have room for one more. */
bool findings_report(struct machine *machine, struct arena *arena, Hd__Progress *progress);
