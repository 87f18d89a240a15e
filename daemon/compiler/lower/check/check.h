/* The checker, as an instrument of the lowering. It adds the tests for the kinds of finding that
 * the request names, and no code for the others.
 *
 * The tests call the macros in daemon/worker/instruments/check/. docs/internals/checker.md explains
 * the methods, and checker.h lists the files of this folder. */
#pragma once

#include "daemon/compiler/lower/instrument.h"

extern const struct instrument check_instrument;
