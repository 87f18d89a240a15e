/* Reads the prompt's lines from stdin. On a terminal it uses libedit, for editing, history and
 * completion, and otherwise it reads plain lines.
 *
 * It waits for input and for the held signals together. So Ctrl-C or a hang-up ends a read and not
 * the process, and the caller can put its job in order. */
#pragma once

#include "inspect/inspection.h"

struct editor;

/* `signals` is from interrupt_hold(). */
struct editor *editor_open(const struct inspection *inspection, int signals);
void editor_close(struct editor **editor);

/* Gives a line to be freed, or NULL at the input's end. Fails when a signal is taken. */
bool editor_read(struct editor *editor, char **line);
