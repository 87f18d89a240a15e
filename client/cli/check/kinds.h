/* Parses lists of the kinds of findings, such as "race,out-of-bounds", as options and suppression
 * files spell them. A set of kinds is a mask with one bit for each. */
#pragma once

#include <heddle.h>

struct kind_list {
  uint32_t kinds;
  uint32_t named; /* those that did not come by "all", "*" or "default" */
  bool same_value;
};

/* Adds "KIND[,KIND]..." to `list`. "same-value" is a race, with that flag. */
bool kind_list_parse(const char *text, struct kind_list *list);
