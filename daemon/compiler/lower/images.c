#include "daemon/compiler/ir/ir.h"
