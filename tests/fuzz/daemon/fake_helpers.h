/* Stands in for the helper processes: the linker sends the daemon's calls of helper.h here. */
#pragma once

#include "tests/fuzz/daemon/script.pb-c.h"

#include <stdbool.h>

/* Has each helper answer all that it has been sent, and the killed ones end. */
void fake_helpers_work(void);

/* While they are stalled, that does nothing. */
void fake_helpers_stall(bool stall);

/* Whether any has something to do, or has done something since the last call. */
bool fake_helpers_active(void);

/* Each lie is told once, and is used up by that. They must last until the next call. */
void fake_helpers_set_lies(Hd__Lie **list, size_t count);

/* As if from outside the daemon. */
void fake_helpers_kill_workers(void);
