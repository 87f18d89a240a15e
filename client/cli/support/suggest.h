/* "Did you mean" hints. Start a suggestion with what the user typed, offer it each known name, and
 * then add the closest to the failure. A name is close if about a third of its letters, or fewer,
 * need an edit. */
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
