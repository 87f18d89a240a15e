/* Reads a user as an administrator writes one in the settings or the tokens file. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Takes an account's name, or else a decimal uid. Returns false if the text is neither. */
bool uid_parse(const char *text, uid_t *uid);
