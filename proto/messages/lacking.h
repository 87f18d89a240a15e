/* What a device may have, and yet lacks through Heddle.
 *
 * The OpenCL driver gives the real driver's answer to every query but those named here, and a
 * kernel is built without the macros of the extensions and features named here. So a program that
 * asks first never relies on something that does not work. "What Heddle lacks" in
 * docs/guides/opencl.md shows the same to users. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether Heddle lacks an extension, such as "cl_khr_gl_sharing", or a feature of OpenCL C, such as
 * "__opencl_c_pipes". Nothing tells whether an unknown extension adds calls to the host's API, so
 * those count as lacking. Any other name does not. */
bool lacking_name(const char *name);

/* How a query about something that Heddle lacks is answered, if the real driver answers it. */
enum absence {
  ABSENCE_NONE,    /* Heddle does not lack it */
  ABSENCE_ZERO,    /* one value whose bits are all zero, which also serves as an empty string */
  ABSENCE_EMPTY,   /* a list with no entries */
  ABSENCE_UNKNOWN, /* CL_INVALID_VALUE, since the query belongs to an extension */
};

struct lacking_query {
  uint32_t first, last; /* a range of names for clGetDeviceInfo() or clGetPlatformInfo() */
  enum absence absence;
  uint32_t bytes; /* with ABSENCE_ZERO */
};

/* Never NULL. */
const struct lacking_query *lacking_query(uint32_t name);
