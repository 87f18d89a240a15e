/* The tokens file, which says what user each token stands for. It holds only their hashes.
 * docs/guides/remote.md has the format. */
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

/* The time that it takes tells nothing about the known tokens but their number. */
bool tokens_find(const char *text, struct token *found);

/* Whether it is still in the file, for the same user. */
bool tokens_hold(const struct token *token);
