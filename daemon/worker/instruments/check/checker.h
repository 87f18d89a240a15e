/* The checker is the instrument that looks for bugs: accesses out of bounds, races, reads of unset
 * bytes, barrier divergence and the like. See docs/internals/checker.md.
 *
 * The compiler adds a test to the kernel for each thing that can go wrong on each line, and lists
 * those check sites in its map. A thread that fails a test records a hit in the check buffer
 * (hits.cl). Races and unset bytes are found with a shadow cell for every few bytes of memory
 * (cells.cl, lanes.cl and visits.cl). When the job stops or ends, the host reads the records. The
 * check sites of one kind on one line share a finding site, and each finding site that has been hit
 * becomes one finding.
 *
 * The rest of the worker needs only the first two declarations. */
#pragma once

#include "daemon/worker/engine/engine.h"
#include "daemon/worker/instruments/check/check_buffer.h"
#include "proto/messages/rules.h"

extern const struct instrument checker_instrument;

/* Keeps a piece of a buffer's unset bytes for the Begin that follows. */
void unset_cells_receive(const Hd__Unset *piece);

/* The shadow cells of one object. */
struct shadow {
  uint32_t granularity; /* the bytes for each cell; 0 if the object has no cells */
  uint64_t first_cell;  /* among the buffers' cells, or in a group's local memory */

  /* A buffer's unset bytes as it was launched, in rising order. */
  Hd__Unset **unset;
  size_t unset_count;
  uint64_t unset_edges; /* the bitwise or of the offsets at which set and unset bytes meet */
};

struct checker {
  struct engine *engine;
  const Hd__Resumable *map;
  const Hd__Checks *checks;
  struct shadow *shadows; /* by object */
  uint64_t cells;         /* of all buffers */
  uint64_t shadowed_bytes;
  size_t hit_log_at, lane_log_at; /* in a frame */
  uint32_t lockstep_site;         /* the check site, if the job has lanes to tell apart */

  struct sized_buffer check_buffer;
  uint64_t *tables; /* the check buffer up to the witnesses, as it was last read */
  size_t table_words;
  uint64_t witnesses;

  /* Of a cell's fields. The arrays are for global memory and for local. */
  uint32_t race_site_bits, thread_bits, item_bits, local_race_site_shift, lane_bits;
  uint32_t phase_bits[2], epoch_bits[2];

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

/* Whether races within a warp are judged by its lockstep. */
static inline bool has_lanes(const struct checker *checker) {
  return checker->map->warps && checker->engine->facts.vector_width > 1 &&
         checker->map->n_race_sites;
}

static inline bool counts_sets(const struct checker *checker) {
  return has_lanes(checker) && checker->map->warps == HD__WARPS__SIMULATED_WARPS;
}

static inline uint64_t first_buffer_cell(const struct checker *checker) {
  return checker->table_words + checker->witnesses;
}

static inline uint64_t check_buffer_bytes(const struct checker *checker) {
  return (first_buffer_cell(checker) + checker->cells) * sizeof(uint64_t);
}

/* ---- shadows.c ---- */

/* Decides which objects get cells, and adds those of local objects to the engine's layout. */
void shadows_plan(struct checker *checker, uint64_t job);

/* ---- unset_cells.c ---- */

/* Gives the shadows the pieces that the daemon has sent for the job. */
void unset_cells_adopt(struct checker *checker, uint64_t job);

/* Gives the buffers' cells their first state. */
bool unset_cells_fill(struct checker *checker);

/* Once all groups are done and the findings have been read, this lists the new state of the bytes
 * that the job may have changed. If that is too much for one message, it clears `progress->ended`,
 * and the next call goes on. */
bool unset_cells_report(struct checker *checker, struct arena *arena, Hd__Progress *progress);

/* ---- device_text.c: hooks of the instrument ---- */

void checker_write_constants(void *self, FILE *text);
void checker_write_code(void *self, FILE *text);

/* ---- findings.c ---- */

/* Whether a comment in the source or a suppression covers the finding site. */
bool finding_is_allowed(const struct checker *checker, uint32_t finding_site);

/* Reads the check buffer, and sets the progress's report. It may add one note. */
bool findings_report(struct checker *checker, struct arena *arena, Hd__Progress *progress);
