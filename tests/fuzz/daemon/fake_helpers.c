#include "tests/fuzz/daemon/fake_helpers.h"

#include "daemon/heddled/loop/helper.h"
#include "proto/base/alloc.h"
#include "tests/fuzz/daemon/answers.h"
#include "tests/fuzz/target.h"

#include <limits.h>
#include <signal.h>
#include <utlist.h>

bool __wrap_helper_start(struct helper *helper, const struct helper_class *class,
                         const char **arguments);
void __wrap_helper_send(struct helper *helper, const ProtobufCMessage *message, int descriptor);
void __wrap_helper_kill(struct helper *helper);

struct fake {
  struct helper *helper;
  struct bytes inbox;
  struct worker_memory memory;
  bool ending;
  int wait_status;
  struct fake *prev, *next;
};

static struct fake *fakes;
static bool stalled, acted;
static Hd__Lie **lies;
static size_t lie_count;

static struct fake *fake_of(const struct helper *helper) {
  struct fake *fake;
  DL_SEARCH_SCALAR(fakes, fake, helper, helper);
  return fake;
}

static bool is_worker(const struct fake *fake) {
  return fake->helper->class->message_type == &hd__from_worker__descriptor;
}

static void end(struct fake *fake, int wait_status) {
  if (!fake || fake->ending)
    return;
  fake->ending = true;
  fake->wait_status = wait_status;
}

bool __wrap_helper_start(struct helper *helper, const struct helper_class *class,
                         const char **arguments) {
  (void)arguments;
  const struct event_source closed = {.descriptor = -1};
  /* No process has this id. */
  *helper = (struct helper){
      .class = class, .pid = INT_MAX, .socket = closed, .output = closed, .errors = closed};
  struct fake *fake = xalloc(1, sizeof *fake);
  fake->helper = helper;
  DL_APPEND(fakes, fake);
  return true;
}

void __wrap_helper_send(struct helper *helper, const ProtobufCMessage *message, int descriptor) {
  (void)descriptor;
  struct fake *fake = fake_of(helper);
  REQUIRE(!fake || frame_append(&fake->inbox, message));
}

void __wrap_helper_kill(struct helper *helper) {
  helper->killed = true;
  end(fake_of(helper), SIGKILL);
}

/* The daemon gets a copy, so that it is caught if it keeps a pointer. False if it hangs up. */
static bool say(struct fake *fake, const ProtobufCMessage *message) {
  struct arena arena = {0};
  bool heard = fake->helper->class->received(fake->helper, must(arena_clone(&arena, message)));
  arena_free(&arena);
  if (!heard)
    __wrap_helper_kill(fake->helper);
  return heard;
}

static const Hd__Lie *take_lie(const Hd__Order *order) {
  for (size_t i = 0; i < lie_count; i++) {
    if (lies[i]->order == order->body_case && !lies[i]->after--) {
      lies[i]->order = 0;
      return lies[i];
    }
  }
  return NULL;
}

static void tell(struct fake *fake, const Hd__Lie *lie) {
  const struct helper_class *class = fake->helper->class;
  if (lie->printed.len && class->printed)
    class->printed(fake->helper, lie->printed.data, lie->printed.len);
  for (size_t i = 0; i < lie->n_messages && say(fake, &lie->messages[i]->base); i++) {
  }
  if (lie->fatal_signal % NSIG)
    end(fake, (int)(lie->fatal_signal % NSIG));
}

static void obey(struct fake *fake, const Hd__Order *order, struct arena *arena) {
  const Hd__Lie *lie = take_lie(order);
  if (lie)
    tell(fake, lie);
  const Hd__FromWorker *truth = answer_order(order, &fake->memory, arena);
  if (truth && !fake->ending && (!lie || lie->then_truth))
    say(fake, &truth->base);
}

static void work(struct fake *fake) {
  const ProtobufCMessageDescriptor *type =
      is_worker(fake) ? &hd__order__descriptor : &hd__compile_request__descriptor;
  struct arena arena = {0};
  for (void *order; !fake->ending && frame_take(&fake->inbox, type, &arena, &order) == FRAME_OK;) {
    acted = true;
    if (is_worker(fake)) {
      obey(fake, order, &arena);
    } else {
      say(fake, &answer_compile_request(order, &arena)->base);
      end(fake, 0);
    }
  }
  arena_free(&arena);
}

static void handle_exit(struct fake *fake) {
  acted = true;
  DL_DELETE(fakes, fake);
  fake->helper->class->exited(fake->helper, fake->wait_status);
  bytes_free(&fake->inbox);
  free(fake);
}

void fake_helpers_work(void) {
  struct fake *fake, *next;
  if (stalled)
    return;
  DL_FOREACH_SAFE (fakes, fake, next) {
    /* A process takes a pass to die. */
    if (fake->ending)
      handle_exit(fake);
    else
      work(fake);
  }
}

void fake_helpers_stall(bool stall) {
  stalled = stall;
}

bool fake_helpers_active(void) {
  bool active = acted;
  acted = false;
  const struct fake *fake;
  DL_FOREACH (fakes, fake)
    active |= fake->ending || bytes_length(&fake->inbox);
  return active;
}

void fake_helpers_set_lies(Hd__Lie **list, size_t count) {
  lies = list;
  lie_count = count;
}

void fake_helpers_kill_workers(void) {
  struct fake *fake;
  DL_FOREACH (fakes, fake)
    if (is_worker(fake))
      end(fake, SIGKILL);
}
