/* Lists in the map the tests that the text makes.
 *
 * A *check site* is one test on one line, such as "a 4-byte write outside `out` on line 7". The
 * text refers to it by its number when the test fails, which is called a hit. Tests that are alike
 * on one line share a check site, as those of a function that is inlined twice do. The check sites
 * that lead to the same kind of finding on one line share a *finding site*, and are reported
 * together.
 *
 * Every build has check sites for its bounds, by which the worker explains a fault. The checker
 * adds the rest. */
#pragma once

#include "daemon/compiler/lower/lowering.h"

#define CHECK_SITE(why, ...)                                                                       \
  ((struct check_site){.cause = HD__CHECK_SITE__CAUSE__##why, __VA_ARGS__})

/* resumable.proto says what the fields mean for each cause. */
struct check_site {
  Hd__CheckSite__Cause cause;
  uint32_t point;
  uint32_t object; /* may be 0 or ANY_OBJECT */
  uint32_t action;
  uint64_t size;
  const char *operation;
};

/* Returns the number of the check site, which is new unless its line has an equal one. */
uint32_t add_check_site(struct lowering *lowering, struct check_site wanted);

/* The source's line at a point, without its indentation, and cut to at most `most` bytes. */
char *text_of_line(struct lowering *lowering, const Hd__Point *point, size_t most);
