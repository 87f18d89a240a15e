/* Finds the macros through which a program can tell one driver from another.
 *
 * With `#ifdef cl_khr_fp64` or `#if __OPENCL_VERSION__ >= 200`, clang and the driver may compile
 * different code. Reflection would then describe a program that is not the one that runs. So every
 * name that a conditional depends on is listed here, for probe.h to ask the driver about. So is
 * every name that looks like a driver's, wherever it is used.
 *
 * The macro of a feature that Heddle lacks is not asked about. It is undefined for clang and for
 * the driver alike, so that a kernel sees what the device's report says. */
#pragma once

#include "daemon/compiler/frontend/sources.h"

struct tested_macros {
  const char **names; /* sorted, so that equal questions make equal probes */
  size_t count;
  const char *undefinitions;  /* an #undef for each lacking feature that the program names */
  bool has_unanswerable_test; /* a conditional asks something that no list of names answers */
  bool touches_id_functions;  /* a directive would defeat a prelude that renames them */
};

struct tested_macros macros_find_tested(const struct sources *sources);
