#include "proto/base/edit_distance.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

static bool same_letter(char a, char b) {
  return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* cost[i][j] is the distance between the first i letters of `a` and the first j of `b`. */
size_t edit_distance(const char *a, const char *b) {
  size_t a_length = strlen(a), b_length = strlen(b);
  if (MAX(a_length, b_length) > MAX_EDITED_LENGTH)
    return SIZE_MAX;
  size_t cost[MAX_EDITED_LENGTH + 1][MAX_EDITED_LENGTH + 1] = {{0}};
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
