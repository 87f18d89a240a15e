#pragma once

#include "daemon/compiler/lower/lowering.h"

void legalise(struct lowering *lowering);
