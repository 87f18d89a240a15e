#pragma once

#include "unit.h"

/* With no text yet. */
cl_int program_create(cl_context context, cl_program *made);

/* Forgets the last build. */
void program_reset(cl_program program);

/* A list that may be empty. */
cl_int check_devices(cl_context context, cl_uint count, const cl_device_id *devices);
