/* What the checker's device code and the host agree on. This is both C and OpenCL C.
 *
 * A checked job has one array of ulongs on the device, the check buffer: a header, a record for
 * each check site, a count for each suspect, each racer's check site, the witnesses, and the
 * buffers' cells. */
#ifndef HEDDLE_CHECK_BUFFER_H
#define HEDDLE_CHECK_BUFFER_H

#define CHECK_BUFFER_SALT 0 /* random, so that what earlier jobs left in memory needs no clearing  \
                             */
#define CHECK_BUFFER_WITNESSES_AT 1
#define CHECK_BUFFER_WITNESS_MASK 2
#define CHECK_BUFFER_SATURATED 3    /* a group has passed more barriers than cells can count */
#define CHECK_BUFFER_COPIED_UNSET 4 /* unset bytes have been copied over set ones in a buffer */
#define CHECK_BUFFER_HEADER 5

#define RECORD_TRAITS 0
#define RECORD_THREADS 1
#define RECORD_LOW 2 /* of the first detail, as signed */
#define RECORD_HIGH 3
/* The example: its point, then the halves of its details. Each is in the low half of a word whose
 * high half is the thread's rank, so that taking minima leaves all those of one thread. */
#define RECORD_EXAMPLE 4
#define EXAMPLE_PIECES 7
#define RECORD_WORDS (RECORD_EXAMPLE + EXAMPLE_PIECES)
#define RANK_POOR 0x80000000U /* added to the thread's id if another would show more */

/* A record's traits: its action, these flags, and its suspect. */
#define TRAIT_ACTION 7U
#define TRAIT_STOPS 8U
#define TRAIT_ALLOWED 16U
#define TRAIT_SUSPECT_SHIFT 8

#define RECORD_AT(check_site) (CHECK_BUFFER_HEADER + RECORD_WORDS * (check_site))
#define SUSPECT_AT(check_sites, suspect) (RECORD_AT(check_sites) + (suspect))
#define RACER_AT(check_sites, suspects, racer) (SUSPECT_AT(check_sites, suspects) + (racer))

/* A thread's notes end its frame, in ulongs: whose they are, the hit that faulted it, and a
 * bit for each check site and each suspect that has counted it. */
#define NOTES_OWNER 0
#define NOTES_CHECK_SITE 1
#define NOTES_DETAILS 2
#define NOTES_BITS 5
#define NOTES_WORDS(check_sites, suspects) (NOTES_BITS + ((check_sites) + (suspects) + 63) / 64)

/* One who made an access: a thread, a racer, and a tag, which in a hit is 1. */
#define WITNESS_RACER_SHIFT 32
#define WITNESS_TAG_SHIFT 46
#define WITNESS_RACER(witness) ((witness) >> WITNESS_RACER_SHIFT & 0x3fffU)

/* A cell, from its lowest bit: see cells.cl. The racer, the epoch and the thread follow. */
#define CELL_SET 1UL
#define CELL_PEERS 2UL
#define CELL_GROUPS 4UL
#define CELL_NOW_SHIFT 3
#define CELL_EVER_SHIFT 6
#define CELL_MARK_SHIFT 9
#define CELL_RACER_SHIFT 17

#endif
