/* The layouts that the checker's device code and its host code share. This is both C and OpenCL C.
 *
 * A checked job has one array of ulongs on the device, the check buffer. In order, it holds:
 *
 *   - a header;
 *   - a record for each check site, with a count of threads and one example;
 *   - a count of threads for each finding site;
 *   - the check site of each race site (those are numbered apart, to take few bits in a cell);
 *   - a flag for each race site, which is set once it has relied on a warp's lockstep;
 *   - the witnesses, a cache of accesses that the cells have no room to name;
 *   - the shadow cells of the buffers. */
#ifndef HEDDLE_CHECK_BUFFER_H
#define HEDDLE_CHECK_BUFFER_H

/* The salt is random, so that what earlier jobs have left in memory needs no clearing. */
#define CHECK_BUFFER_SALT 0
#define CHECK_BUFFER_WITNESSES_AT 1
#define CHECK_BUFFER_WITNESS_MASK 2
#define CHECK_BUFFER_SATURATED 3    /* a group has passed more barriers than cells can count */
#define CHECK_BUFFER_COPIED_UNSET 4 /* unset bytes have been copied over set ones in a buffer */
#define CHECK_BUFFER_HEADER 5

#define RECORD_SITE 0
#define RECORD_THREADS 1
#define RECORD_LOW 2 /* of the first detail, as signed */
#define RECORD_HIGH 3
/* The example: its point, the halves of its details, and its call path. Each is in the low half of
 * a word whose high half is the hit's rank, so that taking minima leaves all those of one thread. A
 * rank is the thread's id, plus RANK_POOR for a race whose other thread is not known. */
#define RECORD_EXAMPLE 4
#define EXAMPLE_PIECES 8
#define RECORD_WORDS (RECORD_EXAMPLE + EXAMPLE_PIECES)
#define RANK_POOR 0x80000000U

/* RECORD_SITE is set by the host. It has the site's action, these flags, and its finding site. */
#define SITE_ACTION 7U
#define SITE_STOPS 8U
#define SITE_ALLOWED 16U
#define SITE_FINDING_SHIFT 8

#define RECORD_AT(check_site) (CHECK_BUFFER_HEADER + RECORD_WORDS * (check_site))
#define FINDING_SITE_AT(check_sites, finding_site) (RECORD_AT(check_sites) + (finding_site))
#define RACE_SITE_AT(check_sites, finding_sites, race_site)                                        \
  (FINDING_SITE_AT(check_sites, finding_sites) + (race_site))
#define LISTED_AT(check_sites, finding_sites, race_sites, race_site)                               \
  (RACE_SITE_AT(check_sites, finding_sites, race_sites) + (race_site))

/* A thread's hit log is part of its frame. In ulongs, it has: the thread and job that it belongs
 * to, since frames are not cleared; the hit that has faulted the thread; its call path; and a bit
 * for each check site and finding site that has counted it, and each race site that it has listed.
 */
#define HIT_LOG_OWNER 0
#define HIT_LOG_CHECK_SITE 1
#define HIT_LOG_DETAILS 2
#define HIT_LOG_CALL_PATH 5
#define HIT_LOG_BITS 6
#define HIT_LOG_WORDS(sites) (HIT_LOG_BITS + ((sites) + 63) / 64)

/* So is a lane log: see lanes.cl. */
#define LANE_LOG_OWNER 0
#define LANE_LOG_SIDES 1
#define LANE_LOG_PARTED 2    /* another lane has been on the opposite side of one */
#define LANE_LOG_COUNT 3     /* of the entries that the ring has had */
#define LANE_LOG_SET 4       /* the simulated warp's set in which the lane last wrote */
#define LANE_LOG_SET_SINCE 5 /* the count before that */
#define LANE_LOG_SET_COUNT                                                                         \
  6 /* in a warp's first lane: a uint, which is the set that is running                            \
     */
#define LANE_LOG_RING 7
#define LANE_RING_LENGTH 64
#define LANE_LOG_SINCE                                                                             \
  (LANE_LOG_RING + LANE_RING_LENGTH) /* by fork slot: the count at its side                        \
                                      */

/* How the other thread of a race stands to this one. */
#define RIVAL_IN_GROUP 0
#define RIVAL_IN_OTHER_GROUP 1
#define RIVAL_IN_STATEMENT 2 /* a lane of its warp */
#define RIVAL_ACROSS_FORK 3  /* likewise */

/* A witness names an access: it has a thread, a race site, and a tag, which in a hit is 1. */
#define WITNESS_RACE_SITE_SHIFT 32
#define WITNESS_TAG_SHIFT 46
#define WITNESS_RACE_SITE(witness) ((witness) >> WITNESS_RACE_SITE_SHIFT & 0x3fffU)

/* A cell, from its lowest bit: see cells.cl. The race site and the rest follow. */
#define CELL_SET 1UL
#define CELL_PEERS 2UL
#define CELL_GROUPS 4UL
#define CELL_NOW_SHIFT 3
#define CELL_EVER_SHIFT 6
#define CELL_HINT_SHIFT 9
#define CELL_RACE_SITE_SHIFT 17

#endif
