#include "gates.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/param.h>

enum { SHARED_SLOT = 63 };
#define BIT(slot) (UINT64_C(1) << (slot))

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for changing any of these */
static uint64_t last_serial;

static struct {
  atomic_uint_fast64_t serial; /* of the gate that found it free; 0 while it is free */
  uint64_t closed_gates;
} slots[SHARED_SLOT + 1];

struct gates gate_create(void) {
  pthread_mutex_lock(&lock);
  unsigned slot = 0;
  while (slot < SHARED_SLOT && slots[slot].closed_gates)
    slot++;
  const struct gates gate = {BIT(slot), ++last_serial};
  if (!slots[slot].closed_gates++)
    slots[slot].serial = gate.newest;
  pthread_mutex_unlock(&lock);
  return gate;
}

void gate_open(struct gates gate) {
  int slot = __builtin_ctzll(gate.slots);
  pthread_mutex_lock(&lock);
  if (!--slots[slot].closed_gates)
    slots[slot].serial = 0;
  pthread_mutex_unlock(&lock);
}

static uint64_t closed_slots(struct gates gates) {
  uint64_t closed = 0;
  for (uint64_t rest = gates.slots; rest; rest &= rest - 1) {
    int slot = __builtin_ctzll(rest);
    uint64_t serial = slots[slot].serial;
    if (serial && serial <= gates.newest)
      closed |= BIT(slot);
  }
  return closed;
}

struct gates gates_union(struct gates a, struct gates b) {
  return (struct gates){closed_slots(a) | closed_slots(b), MAX(a.newest, b.newest)};
}

bool gates_any_closed(struct gates gates) {
  return closed_slots(gates);
}

bool gates_within(struct gates inner, struct gates outer) {
  uint64_t certain = closed_slots(outer) & ~BIT(SHARED_SLOT);
  return !(closed_slots(inner) & ~certain);
}
