#include "daemon/compiler/lower/assembly.h"

void read_assembly(struct lowering *lowering) {
  (void)lowering;
}

void add_carry(struct lowering *lowering) {
  (void)lowering;
}
