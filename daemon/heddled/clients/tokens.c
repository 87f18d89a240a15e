#include "daemon/heddled/clients/tokens.h"

#include "daemon/heddled/config/uid.h"
#include "daemon/heddled/loop/log.h"
#include "proto/base/alloc.h"
#include "proto/transport/mbedtls_compat.h"

#include <mbedtls/constant_time.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BLANKS " \t\r\n"
#define DIGITS "0123456789"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct table {
  struct token *items;
  size_t count;
};

static struct table known;

static bool table_find(const struct table *table, const uint8_t *hash, struct token *found) {
  const struct token *match = NULL;
  for (size_t i = 0; i < table->count; i++)
    if (mbedtls_ct_memcmp(table->items[i].hash, hash, sizeof found->hash) == 0)
      match = &table->items[i];
  if (match)
    *found = *match;
  return match != NULL;
}

static bool parse_hash(const char *word, struct token *token) {
  size_t digits = 2 * sizeof token->hash;
  if (strlen(word) != digits || strspn(word, DIGITS "abcdefABCDEF") != digits)
    return false;
  for (size_t i = 0; i < sizeof token->hash; i++)
    token->hash[i] = (uint8_t)strtoul((char[]){word[2 * i], word[2 * i + 1], '\0'}, NULL, 16);
  return true;
}

/* The value in a line `version = VALUE`, or NULL for any other line. */
static const char *version_in(char *line) {
  char *equals = strchr(line, '=');
  const char *name = line + strspn(line, BLANKS);
  size_t length = strlen("version");
  if (strncmp(name, "version", length) != 0 ||
      name + length + strspn(name + length, BLANKS) != equals)
    return NULL;
  char *value = equals + 1 + strspn(equals + 1, BLANKS);
  for (char *end = value + strlen(value); end > value && strchr(BLANKS, end[-1]); end--)
    end[-1] = '\0';
  return value;
}

/* Returns NULL, or the mistake. That never quotes the line, where a token may have been pasted. */
static const char *add_entry(struct table *table, char *line) {
  char *rest;
  const char *user = strtok_r(line, BLANKS, &rest);
  const char *hash = strtok_r(NULL, BLANKS, &rest);
  struct token token;
  struct token earlier;
  if (!user)
    return NULL;
  if (!hash || strtok_r(NULL, BLANKS, &rest))
    return "expected USER SHA256-OF-TOKEN, as 'heddle token' prints it";
  if (!parse_hash(hash, &token))
    return "the token's SHA-256 must be 64 hexadecimal digits";
  if (!uid_parse(user, &token.uid))
    return "the user is neither an account's name nor a uid";
  if (token.uid && token.uid == geteuid())
    return "the daemon's own account cannot have a token";
  if (table_find(table, token.hash, &earlier))
    return earlier.uid == token.uid ? NULL : "an earlier line gives this token to another user";
  table->items = xresize(table->items, table->count + 1, sizeof token);
  table->items[table->count++] = token;
  return NULL;
}

/* Returns false if the file as a whole is of no use. */
static bool read_table(FILE *file, const char *path, struct table *table, bool *flawless) {
  AUTO_FREE char *text = NULL;
  size_t capacity = 0;
  ssize_t length;
  for (size_t number = 1; (length = getline(&text, &capacity, file)) >= 0; number++) {
    const char *ending = text + strcspn(text, "\r\n");
    if (ending + strspn(ending, "\r\n") != text + length) {
      log_line("%s:%zu: this is not UTF-8 text with lines that end in LF or CRLF", path, number);
      *flawless = false;
      continue;
    }
    size_t mark = strlen(BYTE_ORDER_MARK);
    char *line = strncmp(text, BYTE_ORDER_MARK, mark) == 0 ? text + mark : text;
    line[strcspn(line, "#")] = '\0';
    const char *version = version_in(line);
    if (version && strcmp(version, "1") != 0) {
      log_line("%s:%zu: this daemon reads only version 1 of the tokens file", path, number);
      return false;
    }
    const char *mistake = version ? NULL : add_entry(table, line);
    if (mistake)
      log_line("%s:%zu: %s", path, number, mistake);
    *flawless &= !mistake;
  }
  if (ferror(file))
    log_line("cannot read the tokens in %s: %m", path);
  return !ferror(file);
}

bool tokens_load(const char *path) {
  FILE *file = fopen(path, "re");
  if (!file) {
    log_line("cannot read the tokens in %s: %m", path);
    return false;
  }
  struct table table = {0};
  bool flawless = true;
  bool usable = read_table(file, path, &table, &flawless);
  fclose(file);
  free(usable ? known.items : table.items);
  if (usable)
    known = table;
  return usable && flawless;
}

bool tokens_find(const char *text, struct token *found) {
  uint8_t hash[sizeof found->hash];
  return *text && mbedtls_sha256((const uint8_t *)text, strlen(text), hash, 0) == 0 &&
         table_find(&known, hash, found);
}

bool tokens_hold(const struct token *token) {
  struct token found;
  return table_find(&known, token->hash, &found) && found.uid == token->uid;
}
