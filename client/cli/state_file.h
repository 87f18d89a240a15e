/* Finds the files that the command keeps for itself from one run to the next, such as the prompt's
 * history and job records. They lie where the XDG base directories put a program's state. */
#pragma once

/* The path of `name` in $XDG_STATE_HOME/heddle, else in ~/.local/state/heddle, to be freed. It is
 * NULL if neither variable is set. */
char *state_file_path(const char *name);

/* Makes the directories that lead to such a path. A failure shows when the file is opened. */
void state_file_prepare(const char *path);
