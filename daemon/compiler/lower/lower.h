/* Rewrites one kernel so that each of its threads can stop, be looked at, and go on later.
 *
 * No OpenCL driver can suspend a thread. The only way for a thread to stop is to return from the
 * kernel, and the only thing that outlasts a launch is global memory. So lowering turns the kernel
 * into a coroutine. It writes the kernel out again as OpenCL C in which a thread can leave at any
 * of a number of *points*, having saved its variables in its *frame* in global memory. A later
 * launch restores the variables and jumps to the label of that point. The stock driver builds the
 * result, so this works on any device.
 *
 *   for (int i = 0; i < n; i++)          point1:  r4 = 0;
 *     out[i] = i;                        block10: BURN_FUEL(2);
 *                                        point2:  if (!(r4 < argument1)) goto block30;
 *                                        point3:  t21 = ADDRESS_1 + r4 * 4;
 *                                                 a1 = t21 - POINTER_TO(1);
 *                                                 if (!FITS(a1, 4, size1)) STRAY(0, 4, t21);
 *                                                 *(global uint *)(buffer1 + a1) = r4;
 *                                        point5:  r4 = r4 + 1; goto block10;
 *                                        block30: COMPLETE;
 *
 * (The real text has a temporary for each instruction, and many casts.) The example shows the three
 * things that make it possible to resume.
 *
 * First, there is no call stack to save. Most calls are inlined, and all control flow is labels and
 * gotos, so a thread's position is one number, and one more for each function that is kept. The
 * debugger's view of calls and blocks lies beside the text, as a tree of scopes.
 *
 * Second, there are no device addresses to save, since a buffer may lie elsewhere in the next
 * launch. Everything that can be pointed to is an *object* with a number, and a pointer is a ulong
 * that holds an object's number and an offset. Only an access turns that into an address, after it
 * has checked the offset against the object's size. So a stray pointer cannot damage a frame, and
 * the host can follow any pointer that it finds in a frame.
 *
 * Third, no thread runs for long or waits for another. Each loop burns *fuel*, and a thread that
 * has none left leaves at the loop's point. At a barrier it leaves too, and the runtime resumes the
 * group when all have arrived. So every launch ends soon, even of an endless loop.
 *
 * The text is not a whole program. The words in capitals are macros of
 * daemon/worker/engine/runtime.cl, and the worker puts the text into a kernel that suits the
 * device, and adds tests for breakpoints at the points. That is why one lowering can be cached, and
 * serves every launch and every set of breakpoints. With the text comes a map (resumable.proto)
 * that relates its points, objects and variables to the user's source.
 *
 * The input is clang's unoptimised IR, so that every variable and statement of the source is still
 * there. The driver optimises the result. The passes run in this order, and each has a header that
 * explains it:
 *
 *   functions.h    deletes what the kernel never calls
 *   legalise.h     rewrites instructions that OpenCL C cannot spell
 *   points.h       marks where a thread can stop
 *   functions.h    inlines calls, but for those of large or much-used functions
 *   temporaries.h  turns clang's temporaries into plain values
 *   assembly.h     reads inline PTX
 *   collectives.h  cuts work-group and sub-group functions into steps
 *   lockstep.h     marks where the lanes of a simulated warp yield
 *   spins.h        finds the loops that may wait for another lane
 *   joins.h        finds where the lanes of a warp meet
 *   order.h        numbers the instructions
 *   objects.h      numbers and places all that can be pointed to
 *   live_values.h  finds the values that must outlast a stop, and gives registers to some
 *   targets.h      works out which object each pointer points into
 *   outline.h      chooses the accesses whose tests go into shared functions
 *   variables.h    lists the user's variables and scopes
 *   signature.h    writes the parameters and the preamble
 *   registers.h    writes the code that saves and restores registers
 *   body.h         writes the instructions
 *
 * An *instrument*, such as the checker, adds code of its own along the way, through the hooks in
 * instrument.h. A kernel that cannot be lowered exactly is refused, never approximated.
 * docs/internals/resumable.md lists what is refused, and says how the worker runs the result. */
#pragma once

#include "daemon/common/compiler.pb-c.h"
#include "daemon/common/resumable.pb-c.h"
#include "proto/base/arena.h"

#include <llvm-c/Core.h>

struct instrument;

struct lower_job {
  LLVMModuleRef *module; /* clang's; afterwards it is only fit to be disposed of */
  const char *text;      /* the flat text that the module was made from */
  const Hd__Kernel *kernel;
  const Hd__CompileRequest *request;
  /* All that there are, ending with NULL. Each reads from the request whether it is wanted. */
  const struct instrument *const *instruments;
};

/* The result lives in the arena. If the kernel cannot be lowered it is NULL, and `refusal` names
 * the construct and its line. */
Hd__Resumable *lower(struct arena *arena, const struct lower_job *job, char **refusal);
