/* Stored winners. A program gets its own with the answer to its build, so a launch asks nobody. */
#pragma once

#include "client/lib/link/object.h"

/* All zeros is none. */
struct winners {
  const char *fingerprint; /* of the program */
  const char *problem;     /* why the daemon could not read them, or NULL */
  size_t count;
  Hd__Winner **items;
  struct arena arena; /* holds them once they have been refreshed */
};

/* If a winner applies to a launch of the kernel as it is built and set, gives `options` its size.
 */
bool winners_apply(const heddle_queue *queue, const heddle_kernel *kernel,
                   heddle_launch_options *options);

/* The newest result that suits a launch of these variants, with its kernel's position, or NULL. A
 * lone kernel also gets what it won among other variants. With `may_rebuild`, the result may need
 * other macros than the program was built with. */
const Hd__Winner *tuning_results_find(const heddle_queue *queue, const heddle_variants *variants,
                                      const heddle_launch_options *options, bool may_rebuild,
                                      size_t *position);

/* Whether the kernel's program was built with the macros that the result was measured with. */
bool tuning_result_fits_build(const Hd__Winner *winner, const heddle_kernel *kernel);

/* If one of the variants won among them, and its size applies, gives its position. */
bool winners_choose(const heddle_queue *queue, const heddle_variants *variants,
                    const heddle_launch_options *options, size_t *position);

/* Tells the connection's programs of all the winners that there now are. */
void winners_refresh(heddle_connection *connection, const Hd__WinnerList *list);
