/* The files that this command reads and those that it will replace, kept so that no output takes
 * the place of an input or of another output. Two paths name one file if they lead to the same
 * inode or, for a file that is not there yet, to the same name in the same directory. Links and
 * spellings therefore make no difference.
 *
 * The one exception is a buffer's own file: `x=@x.npy --out x=x.npy` updates it on purpose. */
#pragma once

#include <stdbool.h>

struct claim;

/* Records that the command reads `path`, and refuses if an output would replace it. `role` is for
 * messages, as in "the kernel's source". A NULL path claims nothing. */
bool claim_input(const char *path, const char *role);

/* The same for the file that a buffer is read from. These come before any output is claimed. */
void claim_buffer_input(const char *path, const char *buffer);

/* Records that `path` will be replaced, by the contents of `buffer` unless that is NULL. Refuses,
 * and gives NULL, if it is an input or another output. */
struct claim *claim_output(const char *path, const char *buffer);

/* Refuses an output that has turned out to be an input since it was claimed. */
bool claim_check(const struct claim *output);

/* `output` may be NULL. */
void claim_release(struct claim *output);
