/* The table of settings, which gives each one's section and name, how its value is read, and
 * whether a reload may change it. config.c passes it the names and values from the file and the
 * command line. A new setting needs a field in `struct config` and a row in that table. */
#pragma once

#include "daemon/heddled/config/config.h"

struct config settings_defaults(void);
void settings_free(struct config *settings);

/* `section` is as in the file. Returns NULL, or a complaint to be freed. */
char *settings_set(struct config *settings, const char *section, const char *name,
                   const char *value);

void settings_forget_listeners(struct config *settings);

/* Once all are set, fills in what follows from them. Returns NULL, or a complaint that lasts. */
const char *settings_complete(struct config *settings);

/* Moves into `current` what may change while the daemon runs, and logs what else differs. */
void settings_update(struct config *current, struct config *fresh);
