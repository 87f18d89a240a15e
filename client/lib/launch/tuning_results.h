/* Decides whether a stored tuning result applies to a launch. Users, heddle.h and the protocol call
 * a tuning result a winner.
 *
 * A result says that one kernel of one program, on one device and driver, ran fastest at some local
 * size, for grids of about one size. A program gets the results that name it with the answer to its
 * build, so a launch consults a list in memory and never asks the daemon. A result applies only
 * where it cannot change what the launch computes: the launch gives no local size, its local
 * arguments are as they were, and no new padding is needed. */
#pragma once

#include "client/lib/link/object.h"

/* All zeros is none. */
struct tuning_results {
  const char *fingerprint; /* of the program */
  const char *problem;     /* why the daemon could not read them, or NULL */
  size_t count;
  Hd__Winner **items;
  struct arena arena; /* holds them once they have been refreshed */
};

/* If a result applies to the kernel as it is built and set, gives `options` its local size. */
bool tuning_results_apply(const heddle_queue *queue, const heddle_kernel *kernel,
                          heddle_launch_options *options);

/* The newest result that suits a launch of these variants, with its kernel's position, or NULL. A
 * lone kernel also gets what it won among other variants. With `may_rebuild`, the result may need
 * other macros than the program was built with. */
const Hd__Winner *tuning_results_find(const heddle_queue *queue, const heddle_variants *variants,
                                      const heddle_launch_options *options, bool may_rebuild,
                                      size_t *position);

/* Whether the kernel's program was built with the macros that the result was measured with. */
bool tuning_result_fits_build(const Hd__Winner *winner, const heddle_kernel *kernel);

/* If a result chose one of these variants, and its local size applies, gives that one's
 * position. */
bool tuning_results_choose(const heddle_queue *queue, const heddle_variants *variants,
                           const heddle_launch_options *options, size_t *position);

/* Replaces the results of every program of the connection by those in the user's complete list. */
void tuning_results_refresh(heddle_connection *connection, const Hd__WinnerList *list);
