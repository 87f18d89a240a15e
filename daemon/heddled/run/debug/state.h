/* The state of a resumable run, which only the files of this folder see. */
#pragma once

#include "daemon/heddled/run/debug/resumable.h"

struct resumable {
  struct run run;
  struct arena arena;
  Hd__Resume *resume; /* the client's breakpoints and checks */
  struct build *build;
  struct problem problem; /* why it cannot begin */
  struct build_limits limits;
  unsigned load_tries;

  struct pin pin;        /* held from the Begin on */
  unsigned tries;        /* how many Begins have been sent */
  bool busy;             /* a Begin or an Advance is under way */
  bool accepted;         /* the worker has answered the Begin */
  bool may_have_written; /* an Advance has been sent */
  bool ended;
  struct turn_request request;
  struct turn *turn;
  Hd__Stop__Reason halt; /* why the next Advance is to stop the job, if it is */
  uint64_t moved_at_ns;  /* the job's running time at the last move */
  uint64_t stops;
  struct arena stop_arena; /* holds the job's `stop` */

  uint64_t groups; /* that it has to run */
  uint64_t groups_done;
  uint64_t active_groups;
  uint64_t max_active_groups;
  uint64_t frame_bytes;

  struct inspection *inspections; /* oldest first */
  bool inspecting;                /* the oldest is with the worker */
  uint64_t breakpoints;
};
