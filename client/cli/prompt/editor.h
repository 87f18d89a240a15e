/* Reads the prompt's lines from stdin: on a terminal with editing, history and completion. Held
 * signals end a read, so that the caller can put its job in order. */
#pragma once

#include "inspect/inspection.h"

struct editor;

/* `signals` is from interrupt_hold(). */
struct editor *editor_open(const struct inspection *inspection, int signals);
void editor_close(struct editor **editor);

/* Gives a line to be freed, or NULL at the input's end. Fails when a signal is taken. */
bool editor_read(struct editor *editor, char **line);
