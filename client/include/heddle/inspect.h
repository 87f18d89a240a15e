/* libheddle: stop a job on its device, and query, flag, freeze and step its threads.
 *
 * <heddle.h> includes this file, and its rules hold here. docs/guides/inspecting.md explains the
 * concepts, and docs/reference/expressions.md the expressions. Every result is freed with
 * heddle_free().
 *
 * A job is named by its id, so any connection of its user can inspect it. A bad expression gives
 * HEDDLE_INVALID, and a message with a caret and the names in scope.
 *
 * A thread's id is its flat group number times the group's size, plus its flat local number. Flat
 * numbers count x fastest.
 */
#include "../heddle.h"

#ifndef HEDDLE_INSPECT_H
#define HEDDLE_INSPECT_H

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Stops ----------------------------------------------------------------------------------- */

typedef enum heddle_stop_reason {
  HEDDLE_STOP_BREAKPOINT = 1,
  HEDDLE_STOP_FAULT = 2,
  HEDDLE_STOP_STEP = 3, /* a step, next, finish or until is over */
  HEDDLE_STOP_PAUSE = 4,
  HEDDLE_STOP_TIMEOUT = 5,
  HEDDLE_STOP_HELD =
      6, /* only frozen or unselected threads, and those that wait for them, remain */
  HEDDLE_STOP_ENTRY = 7
} heddle_stop_reason;

struct heddle_stop {
  heddle_stop_reason reason;
  uint32_t line;
  const char *file;
  const char *function;
  const char *message; /* one sentence for the user */
  uint64_t threads;    /* how many stopped, faulted, moved or are held */
  uint64_t thread;     /* the first of them, to which the place belongs */
  uint64_t serial;     /* counts the job's stops, from 1 */
};

/* As heddle_job_watch(), but the event also succeeds when the job stops, or is stopped already.
 * Of a resumable job's output, it gets only what no such watch has had. */
HEDDLE_API heddle_status heddle_job_watch_stop(heddle_connection *connection, uint64_t job,
                                               heddle_event **event);

/* These wait until the job is stopped or done, and give its report, which holds its id. If it fails
 * instead, they return its status. `info` may be NULL. */
HEDDLE_API heddle_status heddle_job_wait_stop(heddle_connection *connection, uint64_t job,
                                              const heddle_job_info **info);
HEDDLE_API heddle_status heddle_event_wait_stop(heddle_event *launch, const heddle_job_info **info);

/* Asks a job to stop, without waiting. An ordinary job that runs in batches switches its remaining
 * groups to the resumable build. */
HEDDLE_API heddle_status heddle_job_pause(heddle_connection *connection, uint64_t job);

/* ---- Tables ---------------------------------------------------------------------------------- */

typedef enum heddle_cell_kind {
  HEDDLE_CELL_EMPTY = 1, /* a variable is out of scope */
  HEDDLE_CELL_BOOL = 2,
  HEDDLE_CELL_INTEGER = 3,
  HEDDLE_CELL_REAL = 4,
  HEDDLE_CELL_TEXT = 5,     /* a state, a file, a function or a pointer */
  HEDDLE_CELL_COMPOUND = 6, /* a vector, struct or array: "(1, 2)", "{x: 1, y: 2}", "[1, 2, ...]" */
  HEDDLE_CELL_ERROR = 7     /* the text says why there is no value: "out of bounds" */
} heddle_cell_kind;

typedef struct heddle_cell {
  heddle_cell_kind kind;
  const char *text;
  /* A bool or an integer sets all three, as C would convert it. A real sets only `real`, to the
   * double nearest to `text`; cast that to float for the exact value of a float. */
  int64_t integer;
  uint64_t unsigned_integer;
  double real;
} heddle_cell;

/* One answer holds a limited number of rows: ask again from `first` + `row_count` for the rest. */
typedef struct heddle_page {
  uint64_t first;
  uint64_t count; /* default: as many as fit one answer */
} heddle_page;

typedef struct heddle_table {
  size_t column_count;
  const char *const *columns; /* the expressions, as they were given */
  size_t row_count;
  const heddle_cell *const *const *rows; /* rows[row][column] */
  uint64_t total_rows;                   /* of all pages */
  uint64_t threads;                      /* that passed the filter */
  uint64_t out_of_scope;                 /* threads for which a variable was out of scope */
  const char *note;                      /* for the user, or "" */
} heddle_table;

/* ---- The kernel: these work on any unfinished job -------------------------------------------- */

typedef enum heddle_model {
  HEDDLE_MODEL_FLAT = 0,
  HEDDLE_MODEL_TILED = 1 /* it uses barriers, local memory, or group and local ids or sizes */
} heddle_model;

/* Each covers the kernel and everything that it calls. */
typedef struct heddle_kernel_properties {
  bool barriers; /* or async copies */
  bool global_atomics;
  bool global_volatile;
  bool may_wait; /* a loop may be waiting for another group */
  bool prints;
  bool writes_images;
  bool uses_group_ids;
  bool uses_grid_size;
  bool uses_local_ids; /* or local sizes, or local memory */
  bool loops;
  bool untraced; /* its use of memory is not understood */
} heddle_kernel_properties;

typedef struct heddle_job_kernel_info {
  const char *name;
  const char *path;
  const heddle_kernel_properties *properties;
  heddle_model model;
  uint32_t vector_width;
  const heddle_grid *grid;
  uint64_t group_counts[3];
  uint64_t threads; /* the flat dimensions */
  uint64_t group_size;
  uint64_t groups;
  uint64_t groups_done;
  uint64_t active_groups;
  uint64_t local_memory_bytes; /* of one group, with its local arguments */
  const uint32_t *devices;
  uint32_t device_count;
  bool resumable;
  uint64_t frame_bytes;       /* of one thread of a resumable job */
  uint64_t max_active_groups; /* of a resumable job */
} heddle_job_kernel_info;

HEDDLE_API heddle_status heddle_job_kernel(heddle_connection *connection, uint64_t job,
                                           const heddle_job_kernel_info **info);

/* The groups in flight. `page` may be NULL. */
HEDDLE_API heddle_status heddle_job_groups(heddle_connection *connection, uint64_t job,
                                           const heddle_page *page, const heddle_table **table);

typedef struct heddle_source {
  const char *file;
  const char *text; /* followed by a NUL */
  size_t length;
} heddle_source;

/* A source as it was built. `file` is a path or its tail; NULL means the file in which the job is
 * stopped, else the program's own. */
HEDDLE_API heddle_status heddle_job_source(heddle_connection *connection, uint64_t job,
                                           const char *file, const heddle_source **source);

/* ---- Breakpoints: these need a resumable job, stopped or running ----------------------------- */

typedef struct heddle_breakpoint {
  uint32_t number;
  uint32_t line;
  const char *file;
  const char *function;
  const char *condition; /* or "" */
} heddle_breakpoint;

typedef struct heddle_breakpoint_list {
  size_t count;
  const heddle_breakpoint *const *items;
  const char *note; /* "line 7 has no code; ...", or "" */
} heddle_breakpoint_list;

/* `place` is "[FILE:]LINE [if EXPR]" or "FUNCTION [if EXPR]". `added` may be NULL. */
HEDDLE_API heddle_status heddle_breakpoint_add(heddle_connection *connection, uint64_t job,
                                               const char *place,
                                               const heddle_breakpoint_list **added);

#define HEDDLE_ALL_BREAKPOINTS 0

/* `deleted` may be NULL. */
HEDDLE_API heddle_status heddle_breakpoint_delete(heddle_connection *connection, uint64_t job,
                                                  uint32_t number, uint64_t *deleted);
HEDDLE_API heddle_status heddle_breakpoint_query(heddle_connection *connection, uint64_t job,
                                                 const heddle_breakpoint_list **list);

/* ---- One thread: this and all below need a stopped job --------------------------------------- */

/* In place of a thread's id: the one that the job's stop names. */
#define HEDDLE_STOP_THREAD UINT64_MAX

typedef enum heddle_thread_state {
  HEDDLE_THREAD_ACTIVE = 0,
  HEDDLE_THREAD_DIVERGENT =
      1,                     /* it can go on, but is elsewhere than its vector's first such lane */
  HEDDLE_THREAD_BLOCKED = 2, /* at a barrier */
  HEDDLE_THREAD_FAULTED = 3,
  HEDDLE_THREAD_NOT_STARTED = 4,
  HEDDLE_THREAD_COMPLETED = 5,
  HEDDLE_THREAD_UNUSED = 6 /* it pads a vector */
} heddle_thread_state;

typedef struct heddle_frame {
  const char *function;
  const char *file;
  uint32_t line;
} heddle_frame;

typedef struct heddle_thread_info {
  uint64_t id;
  uint64_t global_id[3];
  uint64_t local_id[3];
  uint64_t group_id[3];
  uint64_t group_size[3];
  uint32_t vector;
  uint32_t lane;
  uint32_t device;
  heddle_thread_state state;
  const char *fault; /* or "" */
  /* Its call stack, innermost first. Empty unless it has started and not completed. */
  const heddle_frame *const *frames;
  uint32_t frame_count;
  bool stopped; /* at a breakpoint */
  bool flagged;
  bool frozen;
} heddle_thread_info;

HEDDLE_API heddle_status heddle_thread_get(heddle_connection *connection, uint64_t job,
                                           uint64_t thread, const heddle_thread_info **info);

typedef struct heddle_value {
  const char *name; /* a variable's, the expression, or a child's: "mass", "x", "[3]" */
  const char *type;
  const heddle_cell *cell; /* of a large value, the text shows only the first parts */
  const char *expression;  /* one that gives this value: "points[3].mass" */
  uint64_t child_count;    /* see heddle_thread_children(); 0 from a daemon that lacks it */
  bool indexed;            /* its children are elements, and not members or lanes */
} heddle_value;

typedef struct heddle_value_list {
  size_t count;
  const heddle_value *const *items;
  uint64_t thread;
  const char *note;     /* for the user, or "" */
  uint64_t total_count; /* of all pages; only children come in more than one */
} heddle_value_list;

/* The variables in scope, outermost first. Frame 0 is the innermost. */
HEDDLE_API heddle_status heddle_thread_locals(heddle_connection *connection, uint64_t job,
                                              uint64_t thread, uint32_t frame,
                                              const heddle_value_list **values);

/* One value for each of the expressions, which have commas between them. */
HEDDLE_API heddle_status heddle_thread_evaluate(heddle_connection *connection, uint64_t job,
                                                uint64_t thread, uint32_t frame,
                                                const char *expressions,
                                                const heddle_value_list **values);

/* A page of the members, lanes or elements of one expression's value, which costs only that page.
 * A pointer's children are the elements from there to the end of its buffer or variable. The
 * members of an anonymous struct or union count as those of the one around it. To go further down,
 * pass a child's `expression`. `page` may be NULL. */
HEDDLE_API heddle_status heddle_thread_children(heddle_connection *connection, uint64_t job,
                                                uint64_t thread, uint32_t frame,
                                                const char *expression, const heddle_page *page,
                                                const heddle_value_list **values);

/* ---- Sets of threads ------------------------------------------------------------------------- */

typedef struct heddle_thread_range {
  uint64_t first;
  uint64_t count;
} heddle_thread_range;

/* The threads that are in one of the ranges, if any are given, and pass the filter, if there is
 * one. A NULL selection means all threads. */
typedef struct heddle_selection {
  size_t size;
  const char *where;
  const heddle_thread_range *ranges;
  size_t range_count;
} heddle_selection;

/* The lists are expressions with commas between them. With neither `select` nor `group_by`, equal
 * threads merge into one row: $state, $file, $line, $function, $stopped, $flagged, $frozen,
 * count() and min($thread). */
typedef struct heddle_query {
  size_t size;
  const heddle_selection *selection;
  const char *select;
  const char *group_by; /* its keys come first, then `select`, which defaults to count() */
  const char *order_by; /* each may end with "asc" or "desc"; default: by thread, or by the keys */
  heddle_page page;
} heddle_query;

HEDDLE_API heddle_status heddle_threads_query(heddle_connection *connection, uint64_t job,
                                              const heddle_query *query,
                                              const heddle_table **table);

/* The threads at a breakpoint: $thread, $file, $line and $function. `page` may be NULL. */
HEDDLE_API heddle_status heddle_threads_stopped(heddle_connection *connection, uint64_t job,
                                                const heddle_page *page,
                                                const heddle_table **table);

/* What an order did. The calls that give one take NULL if it is not wanted. */
typedef struct heddle_outcome {
  uint64_t threads; /* marked or assigned to; 0 for a move */
  const char *note; /* for the user, or "" */
} heddle_outcome;

typedef enum heddle_mark {
  HEDDLE_FLAG = 0, /* a bookmark, which $flagged reads */
  HEDDLE_UNFLAG = 1,
  HEDDLE_FREEZE = 2, /* a frozen thread does not run, and its group blocks at the next barrier */
  HEDDLE_THAW = 3
} heddle_mark;

HEDDLE_API heddle_status heddle_threads_mark(heddle_connection *connection, uint64_t job,
                                             heddle_mark mark, const heddle_selection *selection,
                                             const heddle_outcome **outcome);

/* `assignment` is "LVALUE = EXPR", for a variable or an element of memory. */
HEDDLE_API heddle_status heddle_threads_assign(heddle_connection *connection, uint64_t job,
                                               const char *assignment,
                                               const heddle_selection *selection,
                                               const heddle_outcome **outcome);

typedef enum heddle_move {
  HEDDLE_CONTINUE = 0,
  HEDDLE_STEP = 1,  /* to the next statement, into calls */
  HEDDLE_NEXT = 2,  /* to the next statement, over calls */
  HEDDLE_FINISH = 3 /* out of the current function */
} heddle_move;

/* These return once the job is running again. Follow them with heddle_job_wait_stop(). */
HEDDLE_API heddle_status heddle_threads_move(heddle_connection *connection, uint64_t job,
                                             heddle_move move, const heddle_selection *selection,
                                             const heddle_outcome **outcome);

/* `place` is "[FILE:]LINE" or a function's name. */
HEDDLE_API heddle_status heddle_threads_until(heddle_connection *connection, uint64_t job,
                                              const char *place, const heddle_selection *selection,
                                              const heddle_outcome **outcome);

/* ---- The map --------------------------------------------------------------------------------- */

typedef enum heddle_shade_kind {
  HEDDLE_SHADE_CATEGORY = 0, /* one value, or one state */
  HEDDLE_SHADE_SCALE = 1,    /* a band of numbers; the bands rise */
  HEDDLE_SHADE_NO_VALUE = 2, /* out of scope, or out of bounds */
  HEDDLE_SHADE_NOT_FINITE = 3
} heddle_shade_kind;

typedef struct heddle_shade {
  heddle_shade_kind kind;
  const char *label;
  uint64_t threads;
} heddle_shade;

#define HEDDLE_NO_SHADE 255

/* The grid by global id, x across. Planes lie below each other, and a 1D grid is wrapped into rows.
 * A cell that stands for several threads has the shade that is rarest in the whole grid, or among
 * bands of numbers that of its mean. */
typedef struct heddle_picture {
  uint32_t width;
  uint32_t height;
  const uint8_t *cells; /* row by row: an index into `legend`, or HEDDLE_NO_SHADE past the grid */
  size_t shade_count;
  const heddle_shade *const *legend;
  uint64_t cell_width; /* in threads */
  uint64_t cell_height;
  uint64_t row_threads; /* the grid's width, or where it is wrapped */
  const char *note;     /* for the user, or "" */
} heddle_picture;

typedef struct heddle_picture_options {
  size_t size;
  const char *expression; /* default: the threads' states */
  uint32_t max_width;     /* in cells; default: 512 */
  uint32_t max_height;
} heddle_picture_options;

HEDDLE_API heddle_status heddle_threads_picture(heddle_connection *connection, uint64_t job,
                                                const heddle_picture_options *options,
                                                const heddle_picture **picture);

#ifdef __cplusplus
}
#endif

#endif
