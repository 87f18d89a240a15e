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

/* If one of the variants won among them, and its size applies, gives its position. */
bool winners_choose(const heddle_queue *queue, const heddle_variants *variants,
                    const heddle_launch_options *options, size_t *position);

/* Tells the connection's programs of all the winners that there now are. */
void winners_refresh(heddle_connection *connection, const Hd__WinnerList *list);
