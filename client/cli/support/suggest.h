/* "Did you mean": offer each known name, then add the closest to the failure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct suggestion {
  const char *typed;
  const char *best; /* NULL while nothing is close */
  size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *name);

/* Adds a line to the current failure if a name was close. */
void suggestion_add_hint(const struct suggestion *suggestion);
