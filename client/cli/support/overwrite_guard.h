/* Keeps the command from overwriting a file that it reads, or from writing two outputs to one file.
 * Each input and output is registered here, and whichever comes second is refused.
 *
 * Two paths name one file if they lead to the same inode or, for a file that is not there yet, to
 * the same name in the same directory. Links and spellings therefore make no difference. The one
 * exception is a buffer's own file: `x=@x.npy --out x=x.npy` updates it on purpose. */
#pragma once

#include <stdbool.h>

struct guarded_file;

/* Records that the command reads `path`, and refuses if an output would replace it. `role` is for
 * messages, as in "the kernel's source". A NULL path is passed over. */
bool guard_input(const char *path, const char *role);

/* The same for the file that a buffer is read from. Call it before any guard_output(). */
void guard_buffer_input(const char *path, const char *buffer);

/* Records that `path` will be replaced, by the contents of `buffer` unless that is NULL. Refuses,
 * and gives NULL, if it is an input or another output. */
struct guarded_file *guard_output(const char *path, const char *buffer);

/* Refuses an output that has turned out, since it was registered, to be an input as well. */
bool guard_recheck(const struct guarded_file *output);

/* `output` may be NULL. */
void guard_release(struct guarded_file *output);
