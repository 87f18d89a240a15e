#include "tests/fuzz/daemon/answers.h"

#include "proto/base/alloc.h"
#include "proto/base/clock.h"
#include "tests/fuzz/daemon/script.pb-c.h"
#include "tests/fuzz/target.h"

#include "machine.bin.h"

/* machine.txtpb has the devices, the reflection and the stop, in a worker's messages. */
static const Hd__Lie *machine(void) {
  static struct arena arena;
  static const Hd__Lie *facts;
  if (!facts)
    facts = must(arena_unpack(&arena, &hd__lie__descriptor, machine_bin, sizeof machine_bin));
  return facts;
}

static Hd__Outcomes *sample_outcomes(void) {
  return machine()->messages[1]->outcomes;
}

static Hd__FromWorker *answer_start(const Hd__Start *start, struct arena *arena) {
  Hd__FromWorker *message = must(arena_clone(arena, &machine()->messages[0]->base));
  if (!start->discover) {
    REQUIRE(start->device < message->ready->n_devices);
    message->ready->devices += start->device;
    message->ready->n_devices = 1;
  }
  return message;
}

Hd__FromWorker *answer_order(const Hd__Order *order, struct worker_memory *memory,
                             struct arena *arena) {
  uint64_t now = clock_now();
  uint64_t times[] = {now, now};
  Hd__Progress progress = HD__PROGRESS__INIT;
  Hd__Outcomes outcomes = HD__OUTCOMES__INIT;
  outcomes.n_times = COUNT(times);
  outcomes.times = times;
  Hd__Empty empty = HD__EMPTY__INIT;
  Hd__Failure fault = HD__FAILURE__INIT;
  Hd__FromWorker message = HD__FROM_WORKER__INIT;
  message.body_case = HD__FROM_WORKER__BODY_OUTCOMES;
  message.outcomes = &outcomes;
  switch (order->body_case) {
  case HD__ORDER__BODY_START:
    return answer_start(order->start, arena);
  case HD__ORDER__BODY_ATTACH:
  case HD__ORDER__BODY_DETACH:
  case HD__ORDER__BODY_FLUSH:
  case HD__ORDER__BODY_END:
  case HD__ORDER__BODY_UNSET:
    return NULL;
  case HD__ORDER__BODY_HALT:
    message.body_case = HD__FROM_WORKER__BODY_HALTED;
    message.halted = &empty;
    break;
  case HD__ORDER__BODY_SAVE:
    message.body_case = HD__FROM_WORKER__BODY_SAVED;
    message.saved = true;
    break;
  case HD__ORDER__BODY_QUIT:
    fault.kind = HD__FAILURE__KIND__FAULTED;
    outcomes.n_times = 0;
    outcomes.failure = &fault;
    break;
  case HD__ORDER__BODY_LOAD:
    outcomes.loaded = sample_outcomes()->loaded;
    break;
  case HD__ORDER__BODY_BEGIN:
    outcomes.progress = &progress;
    break;
  case HD__ORDER__BODY_ADVANCE:
    progress.ended = memory->moved;
    progress.stop = memory->moved ? NULL : sample_outcomes()->progress->stop;
    outcomes.progress = &progress;
    memory->moved = false;
    break;
  case HD__ORDER__BODY_ASK:
    memory->moved |= order->ask->inspect->body_case == HD__INSPECT__BODY_MOVE;
    outcomes.answer = sample_outcomes()->answer;
    break;
  default:
    break;
  }
  return must(arena_clone(arena, &message.base));
}

Hd__FromCompiler *answer_compile_request(const Hd__CompileRequest *request, struct arena *arena) {
  Hd__CompileResult result = HD__COMPILE_RESULT__INIT;
  result.driver_source = "kernel";
  result.linked_sources = must(arena_array(arena, request->source->n_linked + 1, sizeof(char *)));
  while (result.n_linked_sources < request->source->n_linked)
    result.linked_sources[result.n_linked_sources++] = "part";
  result.reflection = sample_outcomes()->loaded->reflection;
  if (*request->resumable_kernel)
    result.resumable = sample_outcomes()->loaded->binary;
  Hd__FromCompiler message = HD__FROM_COMPILER__INIT;
  message.body_case = HD__FROM_COMPILER__BODY_RESULT;
  message.result = &result;
  return must(arena_clone(arena, &message.base));
}
