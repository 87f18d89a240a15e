/* Parses the options of `heddle tune`. Those that describe the launch make a request, as for `run`
 * (job/request.h). The others, such as sweeps, sizes and tolerances, make the library's tune
 * options. */
#pragma once

#include "job/request.h"

enum { OPTION_LIST = 2 * FIRST_VERB_OPTION, OPTION_FORGET };
extern const struct option tune_options[];

/* It must not move. */
struct settings {
  struct request request;
  heddle_tune_options options;
  heddle_sweep *sweeps;
  heddle_group_size *sizes;
};

/* Clear `*settings` even if this fails. */
bool settings_parse(const struct invocation *invocation, struct settings *settings);
void settings_clear(struct settings *settings);
