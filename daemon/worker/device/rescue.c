#include "daemon/worker/device/rescue.h"

#include "daemon/worker/device/memory.h"
#include "daemon/worker/device/operations.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

static struct uplink *daemon_link;
static const struct device *own_device;
static sigset_t signals;

/* Waits for an order of either kind, and drops those that come before it. */
static const Hd__Order *await_order(Hd__Order__BodyCase one, Hd__Order__BodyCase other) {
  for (const Hd__Order *order; (order = uplink_receive(daemon_link, &hd__order__descriptor));) {
    if (order->body_case == one || order->body_case == other)
      return order;
    if (order->body_case == HD__ORDER__BODY_ATTACH)
      close(uplink_take_descriptor(daemon_link));
  }
  _exit(EXIT_FAILURE);
}

/* The kernel may be writing another slice of the buffer. OpenCL allows a read beside that only
 * through a sub-buffer, and a sub-buffer must start at an aligned offset. */
static bool read_beside_kernel(const Hd__Transfer *transfer, uint8_t *host) {
  cl_uint alignment_bits = NBBY;
  clGetDeviceInfo(own_device->id, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof alignment_bits,
                  &alignment_bits, NULL);
  uint64_t lead = transfer->offset % MAX(alignment_bits / NBBY, 1);
  cl_mem slice;
  return memory_slice(own_device, transfer->memory, transfer->offset - lead, lead + transfer->bytes,
                      &slice) &&
         clEnqueueReadBuffer(own_device->rescue_queue, slice, CL_TRUE, lead, transfer->bytes, host,
                             0, NULL, NULL) == CL_SUCCESS;
}

static bool save(const Hd__Transfer *transfer) {
  struct memory *memory;
  if (!memory_find(transfer->memory, transfer->offset, transfer->bytes, &memory))
    return false;
  uint8_t *host = memory->host + transfer->offset;
  if (!memory->own_pages)
    return read_beside_kernel(transfer, host);
  memcpy(host, memory->own_pages + transfer->offset, transfer->bytes);
  return true;
}

void rescue_run(void) {
  operations_report_ended(true);
  Hd__FromWorker message = HD__FROM_WORKER__INIT;
  message.body_case = HD__FROM_WORKER__BODY_HALTED;
  message.halted = &(Hd__Empty)HD__EMPTY__INIT;
  for (;;) {
    uplink_send(daemon_link, &message.base);
    const Hd__Order *order = await_order(HD__ORDER__BODY_SAVE, HD__ORDER__BODY_QUIT);
    if (order->body_case == HD__ORDER__BODY_QUIT)
      operations_quit();
    message.body_case = HD__FROM_WORKER__BODY_SAVED;
    message.saved = save(order->save);
  }
}

static void answer_poll(void) {
  operations_report_ended(false);
  Hd__FromWorker message = HD__FROM_WORKER__INIT;
  message.body_case = HD__FROM_WORKER__BODY_POLLED;
  message.polled = &(Hd__Empty)HD__EMPTY__INIT;
  uplink_send(daemon_link, &message.base);
}

static void *stand_by(void *unused) {
  (void)unused;
  for (;;) {
    siginfo_t info;
    if (sigwaitinfo(&signals, &info) < 0 || info.si_pid != getppid())
      continue;
    operations_take_over();
    if (info.si_signo == SIGUSR1)
      break;
    answer_poll();
    operations_hand_back();
  }
  await_order(HD__ORDER__BODY_HALT, HD__ORDER__BODY_HALT);
  rescue_run();
}

void rescue_block_signals(void) {
  sigemptyset(&signals);
  sigaddset(&signals, SIGUSR1);
  sigaddset(&signals, SIGUSR2);
  pthread_sigmask(SIG_BLOCK, &signals, NULL);
}

/* Without the thread, a `halt` may go unanswered, and the daemon then kills the worker. */
void rescue_init(struct uplink *link, const struct device *device) {
  daemon_link = link;
  own_device = device;
  pthread_t thread;
  if (pthread_create(&thread, NULL, stand_by, NULL) == 0)
    pthread_detach(thread);
}
