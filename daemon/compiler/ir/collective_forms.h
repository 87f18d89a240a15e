/* Reads from a collective's symbol what it does. See lower/collectives.h.
 *
 * OpenCL and its extensions have about a hundred such names, made of a few parts:
 *
 *   sub_group_   non_uniform_   scan_exclusive_   min
 *   who          ignored        form              operation
 *
 * The texts here name macros and functions of daemon/worker/engine/collectives.cl. */
#pragma once

#include "daemon/compiler/ir/mangling.h"

enum collective_kind {
  COLLECTIVE_ALONE,     /* a thread can work it out by itself, with the macro `text` */
  COLLECTIVE_FOLD,      /* a reduction or a scan, as `text` says */
  COLLECTIVE_FETCH,     /* another thread's value, whose place the macro `text` gives */
  COLLECTIVE_ALL_EQUAL, /* whether all values are equal */
  COLLECTIVE_VOTE,      /* what the function `text` makes of the predicates, if there are any */
  COLLECTIVE_BARRIER,
  COLLECTIVE_BLOCK_READ, /* each lane moves every nth element, where n is the sub-groups' size */
  COLLECTIVE_BLOCK_WRITE,
};

struct collective {
  enum collective_kind kind;
  const char *text;
  const char *operation; /* of a fold: "add", "logical_or" and so on */
  unsigned offers;       /* so many of its first arguments go to other threads */
  bool of_work_group;
  struct prototype prototype;
};

/* False if the symbol is no collective that can be lowered. The texts are static. */
bool collective_named(const char *symbol, struct collective *collective);
