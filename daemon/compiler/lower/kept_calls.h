/* Writes the head of a kept function, and the calls to it. functions.h says what those are.
 *
 * A call is written twice. The first passes the arguments. The second is where a thread resumes
 * that has left from within the callee. It passes the thread's word, and the callee finds the rest
 * in the frame. daemon/worker/engine/functions.cl has the macros.
 *
 *     result12 = function3(CALL_AFRESH(1), t10, t11);
 *     goto returned7;
 *   point7:
 *     result12 = function3(CALL_AGAIN(1), 0, 0);
 *   returned7:
 *     RETURNED(7, 16); */
#pragma once

#include "daemon/compiler/lower/lowering.h"

/* Of the function in hand. */
void write_kept_head(struct lowering *lowering);

/* Writes the call in hand, whose CALL point has been added. */
void write_kept_call(struct lowering *lowering, uint32_t point);

const char *kept_call_result(struct lowering *lowering, LLVMValueRef call);
