/* The allow-list of paths: what a confined process may reach, and how. */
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
