/* The list of paths that a confined process may reach, and what it may do with each.
 *
 * Every process gets the system's programs and libraries, and its scratch directory. A worker also
 * gets the device files, and the parts of /etc, /proc and /sys, that OpenCL drivers use. The
 * variables that say where libraries and drivers are found, such as LD_LIBRARY_PATH, add their
 * directories. This module only lists the paths; landlock.h enforces the list. */
#pragma once

#include "daemon/common/sandbox/sandbox.h"

enum path_use {
  PATH_READ,    /* read and list */
  PATH_RUN,     /* read, list and execute */
  PATH_DEVICE,  /* read, write and control what exists; make and remove nothing */
  PATH_SCRATCH, /* anything, with plain files and directories */
};

typedef void path_visitor(void *context, const char *path, enum path_use use);

/* Visits every path that `policy` and the environment allow. Some of them may not exist. */
void visit_allowed_paths(const struct sandbox_policy *policy, path_visitor *visit, void *context);
