/* Carries the state of a buffer's bytes from the daemon into the shadow cells, and back. */
#include "daemon/inspect/engine/orders.h"

void resumable_take_unset(const Hd__Unset *piece) {
  (void)piece;
}
