#include "support/suggest.h"

#include <string.h>
#include <sys/param.h>

#include "proto/base/edit_distance.h"
#include "support/failure.h"

void suggestion_offer(struct suggestion *suggestion, const char *name) {
  size_t longer = MAX(strlen(suggestion->typed), strlen(name));
  size_t distance = edit_distance(suggestion->typed, name);
  if (distance <= (longer + 1) / 3 && (!suggestion->best || distance < suggestion->distance)) {
    suggestion->best = name;
    suggestion->distance = distance;
  }
}

void suggestion_add_hint(const struct suggestion *suggestion) {
  if (suggestion->best)
    failure_add_line("did you mean '%s'?", suggestion->best);
}
