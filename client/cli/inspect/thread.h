/* The wording of a thread's state and of its call stack, which the verbs `thread` and `backtrace`
 * share with the prompt's `up`, `down` and `frame`. */
#pragma once

#include <heddle.h>
#include <jansson.h>

const char *thread_state_name(heddle_thread_state state);

json_t *frame_document(const heddle_thread_info *thread, uint32_t frame);

/* Writes "#1  reduce at reduce.cl:12" to stdout. */
void stack_frame_write(const heddle_thread_info *thread, uint32_t frame);

/* Refuses a thread that has not started, or has completed. */
bool thread_require_frames(const heddle_thread_info *thread);
