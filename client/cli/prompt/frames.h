/* The prompt's commands `up`, `down` and `frame`, which move the focus through its thread's call
 * stack. They are not verbs, since a focus does not outlast a shell's command. */
#pragma once

#include "prompt/commands.h"

/* `name` is "up", "down" or "frame", and `rest` a number or nothing. */
bool change_frame(struct prompt *prompt, const char *name, const char *rest);
