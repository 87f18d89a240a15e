#pragma once

#include "daemon/compiler/lower/lowering.h"

void read_assembly(struct lowering *lowering);
void add_carry(struct lowering *lowering);
