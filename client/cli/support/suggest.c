#include "support/suggest.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "support/failure.h"

enum { LONGEST_NAME = 64 };

static bool same_letter(char a, char b) {
  return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, replacements and swaps of neighbours each count one; case counts none. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
  size_t cost[LONGEST_NAME + 1][LONGEST_NAME + 1] = {{0}};
  for (size_t i = 0; i <= a_length; i++) {
    for (size_t j = 0; j <= b_length; j++) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      size_t replaced = cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);
      size_t resized = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
      cost[i][j] = MIN(replaced, resized);
      if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
        cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  }
  return cost[a_length][b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *name) {
  size_t typed_length = strlen(suggestion->typed);
  size_t name_length = strlen(name);
  size_t longer = MAX(typed_length, name_length);
  if (longer > LONGEST_NAME)
    return;
  size_t distance = edit_distance(suggestion->typed, typed_length, name, name_length);
  if (distance <= (longer + 1) / 3 && (!suggestion->best || distance < suggestion->distance)) {
    suggestion->best = name;
    suggestion->distance = distance;
  }
}

void suggestion_add_hint(const struct suggestion *suggestion) {
  if (suggestion->best)
    failure_add_line("did you mean '%s'?", suggestion->best);
}
