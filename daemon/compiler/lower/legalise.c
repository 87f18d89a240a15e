#include "daemon/compiler/lower/legalise.h"

void legalise(struct lowering *lowering) {
  (void)lowering;
}
