/* The tokens with which remote clients prove who they are. The tokens file maps the SHA-256 of each
 * token to a user, so reading the file reveals no token. This module keeps a copy of it in memory.
 * docs/guides/remote.md gives the format. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct token {
  uid_t uid;
  uint8_t hash[32];
};

/* Logs each mistake, and gives false if there was one. The sound lines take effect even so, so that
 * no typing error keeps a revoked token alive. A file that cannot be read changes nothing. */
bool tokens_load(const char *path);

/* Looks a token up. The time that this takes tells nothing about the known tokens but their
 * number. */
bool tokens_find(const char *text, struct token *found);

/* Whether it is still in the file, for the same user. */
bool tokens_hold(const struct token *token);
