/* Moves the prompt's focus through its thread's call stack. */
#pragma once

#include "prompt/commands.h"

/* `name` is "up", "down" or "frame", and `rest` a number or nothing. */
bool change_frame(struct prompt *prompt, const char *name, const char *rest);
