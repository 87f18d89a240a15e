/* The scheduler's pass: moving every queue as far as it will go. */
#pragma once

void scheduler_advance(void);
