/* libheddle: run OpenCL kernels through the Heddle daemon.
 *
 * Rules that hold for every call:
 *  - It returns a status. After a failure, heddle_error() names the argument and the cause.
 *  - It writes its outputs only on success.
 *  - It may be made from any thread. In a forked child it fails with HEDDLE_FORKED.
 *  - It never prints, exits or installs a signal handler.
 *
 * Structs that the caller fills in start with `size`: set it with HEDDLE_OPTIONS and leave the rest
 * zero for the defaults. Structs that the library hands out may gain fields at their end, so reach
 * them only through the pointers given. Enumerations may gain values.
 *
 * The release functions take NULL. Releasing an object that pending commands use is safe.
 */
#ifndef HEDDLE_H
#define HEDDLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HEDDLE_API __attribute__((visibility("default")))

/* An initialiser for an option struct:
 *     heddle_launch_options launch = HEDDLE_OPTIONS(heddle_launch_options, .extent = {1024}); */
#define HEDDLE_OPTIONS(type, ...)                                                                  \
  { .size = sizeof(type), __VA_ARGS__ }

typedef struct heddle_connection heddle_connection;
typedef struct heddle_program heddle_program;
typedef struct heddle_kernel heddle_kernel;
typedef struct heddle_buffer heddle_buffer;
typedef struct heddle_queue heddle_queue;
typedef struct heddle_event heddle_event;

/* See <heddle/image.h>. */
struct heddle_image;
struct heddle_image_limits;
struct heddle_image_parameter;

/* See <heddle/check.h>. */
struct heddle_check_options;

/* ---- Errors ---------------------------------------------------------------------------------- */

typedef enum heddle_status {
  HEDDLE_OK = 0,
  HEDDLE_INVALID = 1,            /* an argument of the call or of the kernel is wrong */
  HEDDLE_NOT_FOUND = 2,          /* no such file, kernel, argument, device, job or label */
  HEDDLE_NO_DAEMON = 3,          /* no daemon answers, and none could be started */
  HEDDLE_DISCONNECTED = 4,       /* the daemon went away; the connection is of no further use */
  HEDDLE_BUILD_FAILED = 5,       /* heddle_error() holds the build log */
  HEDDLE_DEVICE_FAILED = 6,      /* the kernel crashed, or the device refused or was lost */
  HEDDLE_TIMED_OUT = 7,          /* the job ran past its timeout */
  HEDDLE_CANCELLED = 8,          /* the job was cancelled */
  HEDDLE_DAMAGED = 9,            /* a failed job lost these bytes; overwrite them first */
  HEDDLE_DEPENDENCY_FAILED = 10, /* not run, because a command that it follows failed */
  HEDDLE_LIMIT = 11,             /* past one of the limits in docs/reference/limits.md */
  HEDDLE_NO_MEMORY = 12,         /* the host or the device is out of memory */
  HEDDLE_UNSUPPORTED = 13,       /* the daemon or the device cannot do this */
  HEDDLE_FORKED = 14,            /* called in a child of the process that connected */
  HEDDLE_DENIED = 15,            /* this user is not allowed to do that */
  HEDDLE_SYSTEM = 16,            /* a system call failed */
  HEDDLE_PENDING = 17            /* no failure: the event has not completed yet */
} heddle_status;

/* The message of this thread's last failed call. It may have several lines, ends without a newline
 * and lasts until the thread's next failure. */
HEDDLE_API const char *heddle_error(void);

/* A stable, lower-case name such as "build-failed". */
HEDDLE_API const char *heddle_status_name(heddle_status status);

/* The library's version, "MAJOR.MINOR.PATCH". */
HEDDLE_API const char *heddle_version(void);

/* Frees a list or report whose function says so, with everything that it points to. */
HEDDLE_API void heddle_free(const void *result);

/* ---- Connections ----------------------------------------------------------------------------- */

/* Callbacks run on the library's own thread, one at a time. They may enqueue commands and release
 * objects; a call that would wait for the daemon fails there with HEDDLE_INVALID. */
typedef void heddle_output_callback(void *context, uint64_t job, const char *text, size_t length);
typedef void heddle_notice_callback(void *context, const char *text);
typedef void heddle_event_callback(void *context, heddle_event *event, heddle_status status);

/* What a notice is about. A build is slow once it has taken a second. */
enum {
  HEDDLE_NOTICE_GENERAL = 1,           /* anything but a build */
  HEDDLE_NOTICE_BUILD = 2,             /* a slow build of a program */
  HEDDLE_NOTICE_INSTRUMENTED_BUILD = 4 /* a slow build of a kernel's resumable form */
};

typedef struct heddle_connect_options {
  size_t size;
  /* Default: $HEDDLE_URL, else the system service, else the user's own daemon. */
  const char *url;
  /* Gets what kernels print, before their events complete. Default: it is dropped. */
  heddle_output_callback *on_output;
  void *output_context;
  /* Nonzero: do not start the user's own daemon when none runs. */
  uint32_t no_start;
  /* Nonzero: record batches and transfers for heddle_trace_collect(). */
  uint32_t trace;
  /* For a tls+tcp:// URL, the first of: `token`, the contents of `token_file`, $HEDDLE_TOKEN, and
   * the contents of $HEDDLE_TOKEN_FILE. It is sent only once the daemon has been verified. */
  const char *token;
  const char *token_file;
  /* The authorities that may vouch for such a daemon, as PEM. Default: $HEDDLE_CA_FILE, else the
   * system's bundle. */
  const char *ca_file;
  /* Gets sentences that the user should see, such as which stopped job holds up a command of this
   * connection or a job that it watches. Default: they are not sent. */
  heddle_notice_callback *on_notice;
  void *notice_context;
  uint64_t notices; /* those that it gets, as a sum. Default: HEDDLE_NOTICE_GENERAL. */
} heddle_connect_options;

/* `options` may be NULL, here and wherever defaults make sense. */
HEDDLE_API heddle_status heddle_connect(const heddle_connect_options *options,
                                        heddle_connection **connection);

/* Cancels unfinished commands, except detached jobs and what they wait for, and releases every
 * object of the connection. No other thread may be using them. Not for use in a callback. */
HEDDLE_API void heddle_disconnect(heddle_connection *connection);

/* ---- Devices --------------------------------------------------------------------------------- */

typedef enum heddle_device_type {
  HEDDLE_DEVICE_OTHER = 0,
  HEDDLE_DEVICE_CPU = 1,
  HEDDLE_DEVICE_GPU = 2,
  HEDDLE_DEVICE_ACCELERATOR = 3
} heddle_device_type;

typedef struct heddle_device_info {
  uint32_t id; /* from 0 to the count less one */
  heddle_device_type type;
  const char *name;
  const char *vendor;
  const char *platform;
  const char *driver_version;
  const char *opencl_c_version;
  const char *extensions;
  uint64_t memory_bytes;
  uint64_t max_buffer_bytes;
  uint64_t local_memory_bytes;
  uint64_t max_constant_bytes;
  uint64_t max_group_size;
  uint64_t max_group_extent[3];
  uint32_t compute_units;
  uint32_t clock_mhz;
  uint32_t slice_alignment; /* a slice given to a kernel starts at a multiple of this many bytes */
  bool shares_memory;       /* kernels work in place on the pages that the client maps */
  bool automatic;           /* HEDDLE_PLACE_AUTO may choose it */
  const struct heddle_image_limits *images; /* NULL if it has no images */
  uint32_t platform_id;
} heddle_device_info;

HEDDLE_API heddle_status heddle_device_count(heddle_connection *connection, uint32_t *count);

/* `*info` lasts as long as the connection. */
HEDDLE_API heddle_status heddle_device_get(heddle_connection *connection, uint32_t id,
                                           const heddle_device_info **info);

/* What the device's own driver answers to clGetDeviceInfo() for a name, such as
 * CL_DEVICE_SINGLE_FP_CONFIG or a vendor's; HEDDLE_NOT_FOUND if it does not, or gives a handle.
 * `*value` lasts as long as the connection, and may be unaligned. */
HEDDLE_API heddle_status heddle_device_property(heddle_connection *connection, uint32_t id,
                                                uint32_t name, const void **value, size_t *bytes);

/* The OpenCL platforms of the daemon's machine, with or without devices. Their ids run from 0, in
 * the loader's order. */
HEDDLE_API heddle_status heddle_platform_count(heddle_connection *connection, uint32_t *count);

/* As heddle_device_property(), for clGetPlatformInfo(). */
HEDDLE_API heddle_status heddle_platform_property(heddle_connection *connection, uint32_t id,
                                                  uint32_t name, const void **value, size_t *bytes);

typedef enum heddle_placement {
  HEDDLE_PLACE_AUTO = 0, /* the best kind of device, and as many of that kind as shorten the job */
  HEDDLE_PLACE_ALL = 1,  /* every device takes part, if the kernel can be split */
  HEDDLE_PLACE_LIST = 2  /* every listed device takes part; if it cannot be split, the first */
} heddle_placement;

typedef struct heddle_devices {
  heddle_placement placement;
  uint32_t count; /* for HEDDLE_PLACE_LIST */
  const uint32_t *ids;
} heddle_devices;

/* ---- Reflection ------------------------------------------------------------------------------ */

typedef enum heddle_scalar {
  HEDDLE_SCALAR_NONE = 0,
  HEDDLE_CHAR = 1,
  HEDDLE_UCHAR = 2,
  HEDDLE_SHORT = 3,
  HEDDLE_USHORT = 4,
  HEDDLE_INT = 5,
  HEDDLE_UINT = 6,
  HEDDLE_LONG = 7,
  HEDDLE_ULONG = 8,
  HEDDLE_HALF = 9,
  HEDDLE_FLOAT = 10,
  HEDDLE_DOUBLE = 11,
  HEDDLE_BOOL = 12
} heddle_scalar;

typedef enum heddle_type_kind {
  HEDDLE_TYPE_OPAQUE = 0, /* void, a pointer, or a type known only by name; `size` may be 0 */
  HEDDLE_TYPE_SCALAR = 1, /* enumerations too */
  HEDDLE_TYPE_VECTOR = 2,
  HEDDLE_TYPE_ARRAY = 3,
  HEDDLE_TYPE_STRUCT = 4,
  HEDDLE_TYPE_UNION = 5
} heddle_type_kind;

typedef struct heddle_type heddle_type;

typedef struct heddle_member {
  const char *name; /* empty for an anonymous struct or union */
  const heddle_type *type;
  uint64_t offset;
} heddle_member;

struct heddle_type {
  heddle_type_kind kind;
  heddle_scalar scalar;       /* of a scalar, or of a vector's lanes */
  const char *name;           /* as the source spells it */
  uint64_t size;              /* a vector of three takes the room of four */
  uint64_t count;             /* lanes, array elements or members; 1 for a scalar */
  const heddle_type *element; /* of an array */
  const heddle_member *const *members;
};

typedef enum heddle_argument_kind {
  HEDDLE_ARGUMENT_VALUE = 0,
  HEDDLE_ARGUMENT_GLOBAL = 1,
  HEDDLE_ARGUMENT_CONSTANT = 2,
  HEDDLE_ARGUMENT_LOCAL = 3,
  HEDDLE_ARGUMENT_IMAGE = 4,
  HEDDLE_ARGUMENT_SAMPLER = 5
} heddle_argument_kind;

/* A tensor takes two arguments in a row, which the calls in <heddle/tensors.h> set as one. */
typedef enum heddle_tensor_part {
  HEDDLE_TENSOR_NONE = 0,
  HEDDLE_TENSOR_DATA = 1, /* its buffer or image, under the tensor's name */
  HEDDLE_TENSOR_SHAPE = 2 /* the value after that, which `signature` leaves out */
} heddle_tensor_part;

typedef struct heddle_argument_info {
  const char *name;
  const char *declaration; /* "global const float *x" */
  const heddle_type *type; /* of the value, or of what the pointer points to */
  heddle_argument_kind kind;
  uint32_t index;
  bool may_read;
  bool may_write;
  const struct heddle_image_parameter *image; /* NULL unless it is an image */
  heddle_tensor_part tensor;
  bool is_const; /* as declared, of what a pointer points to; also of a read_only image */
  bool is_volatile;
  bool is_restrict;
  bool is_read_write; /* of an image that is declared so */
} heddle_argument_info;

typedef struct heddle_kernel_info {
  const char *name;
  const char *signature; /* "saxpy(float a, global const float *x, global float *y)" */
  const heddle_argument_info *const *arguments;
  uint32_t argument_count;
  uint32_t index;                  /* within its program */
  uint64_t required_group_size[3]; /* zeros unless reqd_work_group_size is given */
  uint64_t max_group_size;         /* what the driver guarantees; larger groups may still work */
  uint64_t preferred_group_multiple;
  uint64_t local_memory_bytes; /* without its local arguments */
  bool uses_groups;            /* barriers, local memory, or group and local ids or sizes */
  bool reflected;              /* false if only the driver understood the source */
  bool allows_partial_groups;  /* it cannot tell if the last group on an axis is cut short */
  bool loops;
  bool uses_global_size;
  const char *attributes;        /* as CL_KERNEL_ATTRIBUTES has them, or "" */
  uint64_t private_memory_bytes; /* of a work item, as the driver reports it */
} heddle_kernel_info;

/* ---- Programs -------------------------------------------------------------------------------- */

typedef struct heddle_header {
  const char *name; /* as #include spells it */
  const char *text;
} heddle_header;

typedef struct heddle_build_options {
  size_t size;
  /* The source's path: messages show it, and quoted includes are looked for beside it. */
  const char *path;
  /* The text. Default: the file at `path`, or the bundled kernel of that name if the file is
   * missing or a compiled program. */
  const char *source;
  /* Words as on a compiler's command line: -D, -U, -I, -include, and the options of OpenCL and of
   * its vendors that docs/reference/limits.md lists. */
  const char *const *options;
  size_t option_count;
  /* Headers that are not files. They are found before any -I directory is searched. */
  const heddle_header *headers;
  size_t header_count;
  /* It is built now for the first of these, and for other devices when a job needs them. */
  heddle_devices devices;
  /* Further parts, each compiled apart with its own source, options and headers, and then linked
   * with this one. Their `devices` and the fields about linking are not looked at. */
  const struct heddle_build_options *const *linked;
  size_t linked_count;
  const char *const *link_options; /* OpenCL's options for the linker's arithmetic */
  size_t link_option_count;
  /* Nonzero: only checks that the source compiles, as a part that others will complete. The program
   * has no kernels. */
  uint64_t compile_only;
  /* Nonzero: no file is read. `headers` are all that `source` may include, named by their paths as
   * in a program's `snapshot`. */
  uint64_t self_contained;
  /* Headers are read from here alone, where a capture of `heddle exec` has saved them. */
  const char *header_directory;
  /* Nonzero: some of its launches will be resumable or checked. It then builds even if the driver
   * lacks a feature of OpenCL C 2.0 that Heddle lowers. Its ordinary launches run in the resumable
   * build too, without ever stopping, if the driver lacks such a feature, if they use program-scope
   * variables, or if their groups are non-uniform. */
  uint64_t instrumented;
} heddle_build_options;

typedef struct heddle_program_info {
  const char *path;
  const char *log; /* warnings from its first build, or "" */
  const heddle_kernel_info *const *kernels;
  uint32_t kernel_count;
  bool cache_hit;
  /* The paths of the files that were read for it: its source, unless that was given, and headers.
   */
  const char *const *files;
  size_t file_count;
  /* Builds the same program again, whatever has become of those files. */
  const heddle_build_options *snapshot;
  uint64_t variable_bytes; /* of its program-scope variables, as the driver reports it */
} heddle_program_info;

/* Builds a program or takes it from the cache. Included files are read by the calling process. */
HEDDLE_API heddle_status heddle_program_build(heddle_connection *connection,
                                              const heddle_build_options *options,
                                              heddle_program **program);

/* heddle_program_build() for a file, with no options. */
HEDDLE_API heddle_status heddle_program_open(heddle_connection *connection, const char *path,
                                             heddle_program **program);

/* The text of a bundled kernel such as "saxpy". It needs no connection, and lasts for ever. */
HEDDLE_API heddle_status heddle_bundled_source(const char *name, const char **source);

/* `*info` lasts as long as the program or any of its kernels. */
HEDDLE_API heddle_status heddle_program_describe(heddle_program *program,
                                                 const heddle_program_info **info);
HEDDLE_API void heddle_program_release(heddle_program *program);

/* ---- Buffers --------------------------------------------------------------------------------- */

#define HEDDLE_MAX_RANK 8

/* What a buffer holds. But for `image`, Heddle only carries it along, for whoever opens the buffer
 * later. */
typedef struct heddle_layout {
  size_t size;
  const char *type_name; /* of one element */
  const char *fields;    /* for a struct, its NumPy dtype: "[('x', '<f4'), ('', '|V4')]" */
  uint64_t element_bytes;
  heddle_scalar scalar; /* HEDDLE_SCALAR_NONE for a struct, or for plain bytes */
  uint32_t lanes;
  uint64_t rank;
  uint64_t shape[HEDDLE_MAX_RANK];  /* in elements, slowest axis first */
  const struct heddle_image *image; /* makes the buffer an image, of exactly its size */
} heddle_layout;

typedef struct heddle_buffer_options {
  size_t size;
  const void *data; /* first contents, copied before the call returns; default: zeros */
  const heddle_layout *layout;
  /* Nonzero, without `data`: to a checked launch, its zeros are uninitialized until written. */
  uint64_t unset;
} heddle_buffer_options;

typedef struct heddle_buffer_info {
  uint64_t bytes;
  const heddle_layout *layout; /* NULL if none was given */
} heddle_buffer_info;

/* Released buffers last until their commands have run. While there are many of those, this waits
 * for some to go, unless they are held up by a user event or a stopped job, or the caller is a
 * callback. */
HEDDLE_API heddle_status heddle_buffer_create(heddle_connection *connection, uint64_t bytes,
                                              const heddle_buffer_options *options,
                                              heddle_buffer **buffer);

/* A sub-buffer: another name for part of `parent`. Slices may overlap. `layout` may be NULL. */
HEDDLE_API heddle_status heddle_buffer_slice(heddle_buffer *parent, uint64_t offset, uint64_t bytes,
                                             const heddle_layout *layout, heddle_buffer **slice);

/* `*info` lasts as long as the buffer. */
HEDDLE_API heddle_status heddle_buffer_describe(heddle_buffer *buffer,
                                                const heddle_buffer_info **info);
HEDDLE_API void heddle_buffer_release(heddle_buffer *buffer);

/* Releases the buffer, and calls back once no pending command uses it or, unless it is a slice, any
 * of its slices. If none does now, it calls back before returning. In a forked child it never does.
 */
typedef void heddle_release_callback(void *context);
HEDDLE_API void heddle_buffer_release_notify(heddle_buffer *buffer,
                                             heddle_release_callback *callback, void *context);

/* Kept buffers belong to the user and outlive the connection. A label has 1 to 64 letters, digits,
 * '_', '.' or '-'. Keeping a second buffer under a label replaces the first. */
HEDDLE_API heddle_status heddle_kept_put(heddle_buffer *buffer, const char *label);
HEDDLE_API heddle_status heddle_kept_open(heddle_connection *connection, const char *label,
                                          heddle_buffer **buffer);
HEDDLE_API heddle_status heddle_kept_remove(heddle_connection *connection, const char *label);

typedef struct heddle_kept_info {
  const char *label;
  const heddle_layout *layout; /* NULL if none was given */
  uint64_t bytes;
  const uint32_t *devices; /* those that hold a current copy in memory of their own */
  uint32_t device_count;
  bool on_host;
  bool damaged;
} heddle_kept_info;

typedef struct heddle_kept_list {
  size_t count;
  const heddle_kept_info *const *items; /* by label */
} heddle_kept_list;

/* Free `*list` with heddle_free(). */
HEDDLE_API heddle_status heddle_kept_query(heddle_connection *connection,
                                           const heddle_kept_list **list);

/* ---- Kernels --------------------------------------------------------------------------------- */

/* A kernel handle holds one set of arguments. A launch copies them, so they may change at once. */
HEDDLE_API heddle_status heddle_kernel_create(heddle_program *program, const char *name,
                                              heddle_kernel **kernel);

/* `*info` lasts as long as the kernel. */
HEDDLE_API heddle_status heddle_kernel_describe(heddle_kernel *kernel,
                                                const heddle_kernel_info **info);

/* Puts a question about the kernel's sub-groups to the driver of `device`. `name` and `input` are
 * those of clGetKernelSubGroupInfo(). `*count` is the room in `values`, and becomes the number of
 * values that the answer has. Neither count may pass 3. Fails with HEDDLE_UNSUPPORTED if the device
 * has no sub-groups, and with HEDDLE_INVALID if its driver refuses the question. */
HEDDLE_API heddle_status heddle_kernel_sub_groups(heddle_kernel *kernel, uint32_t device,
                                                  uint32_t name, const uint64_t *input,
                                                  size_t input_count, uint64_t *values,
                                                  size_t *count);

HEDDLE_API void heddle_kernel_release(heddle_kernel *kernel);

/* Resolves a name once, for the `_at` calls in a hot loop. */
HEDDLE_API heddle_status heddle_argument_index(heddle_kernel *kernel, const char *name,
                                               uint32_t *index);

/* A scalar, converted to the argument's type. Refused if more than float rounding would change. */
HEDDLE_API heddle_status heddle_set_int(heddle_kernel *kernel, const char *name, int64_t value);
HEDDLE_API heddle_status heddle_set_float(heddle_kernel *kernel, const char *name, double value);

/* A scalar, vector or struct, laid out as on the device. */
HEDDLE_API heddle_status heddle_set_bytes(heddle_kernel *kernel, const char *name,
                                          const void *value, size_t bytes);
HEDDLE_API heddle_status heddle_set_bytes_at(heddle_kernel *kernel, uint32_t index,
                                             const void *value, size_t bytes);

/* Global or constant memory. NULL passes a null pointer. */
HEDDLE_API heddle_status heddle_set_buffer(heddle_kernel *kernel, const char *name,
                                           heddle_buffer *buffer);
HEDDLE_API heddle_status heddle_set_buffer_at(heddle_kernel *kernel, uint32_t index,
                                              heddle_buffer *buffer);

/* Local memory, for each group. */
HEDDLE_API heddle_status heddle_set_local(heddle_kernel *kernel, const char *name, uint64_t bytes);
HEDDLE_API heddle_status heddle_set_local_at(heddle_kernel *kernel, uint32_t index, uint64_t bytes);

/* Makes an argument unset again, so that the kernel no longer keeps its buffer or image alive. */
HEDDLE_API heddle_status heddle_unset_at(heddle_kernel *kernel, uint32_t index);

/* ---- Queues ----------------------------------------------------------------------------------
 *
 * A queue runs its commands in order; different queues are independent but for their wait lists.
 * Commands start by themselves: nothing has to be flushed.
 *
 * A failure is never skipped over. Once a command fails, the later ones on its queue end with
 * HEDDLE_DEPENDENCY_FAILED, until a call has returned the failure to the program: a blocking
 * command, heddle_queue_finish(), or a wait or poll on one of those events. Commands enqueued after
 * that run normally.
 */

/* Priority weighs a user's own jobs against each other. It takes nothing from other users. */
typedef enum heddle_priority {
  HEDDLE_PRIORITY_LOW = -1,
  HEDDLE_PRIORITY_NORMAL = 0,
  HEDDLE_PRIORITY_HIGH = 1
} heddle_priority;

typedef struct heddle_queue_options {
  size_t size;
  heddle_devices devices;
  int64_t priority; /* a heddle_priority */
  /* Nonzero: its commands may use bytes that are mapped. Unless the unmap ends before such a
   * command starts, the result depends on whether the device shares the host's memory. */
  uint64_t allow_mapped;
  /* Nonzero: the daemon says when a command that has an event has run for a millisecond. */
  uint64_t report_starts;
} heddle_queue_options;

HEDDLE_API heddle_status heddle_queue_create(heddle_connection *connection,
                                             const heddle_queue_options *options,
                                             heddle_queue **queue);

/* Waits for all commands enqueued so far. Returns the first failure that no call has returned. */
HEDDLE_API heddle_status heddle_queue_finish(heddle_queue *queue);

/* Commands enqueued behind a running one travel together. This sends them now. */
HEDDLE_API heddle_status heddle_queue_flush(heddle_queue *queue);

/* Commands enqueued from now on still follow the earlier ones, but do not fail with them. */
HEDDLE_API heddle_status heddle_queue_isolate(heddle_queue *queue);

/* The queue's pending commands still run. */
HEDDLE_API void heddle_queue_release(heddle_queue *queue);

/* Every enqueueing call ends with two arguments that may be NULL: `after`, events that must succeed
 * first, and `done`, which receives an event that the caller releases. */
typedef struct heddle_wait_list {
  size_t count;
  heddle_event *const *events;
} heddle_wait_list;

/* ---- Launches -------------------------------------------------------------------------------- */

typedef enum heddle_extent_unit {
  HEDDLE_EXTENT_EXACT = 0, /* work items; a group size given must divide them */
  HEDDLE_EXTENT_ITEMS = 1, /* work items, rounded up to whole groups */
  HEDDLE_EXTENT_GROUPS = 2 /* work groups */
} heddle_extent_unit;

typedef struct heddle_keep {
  const char *argument;
  const char *label;
} heddle_keep;

typedef struct heddle_launch_options {
  size_t size;
  uint64_t extent[3]; /* x first; the axes above zero are the grid's dimensions */
  uint64_t local[3];  /* default: the required size, a tuned one, or one that suits the device */
  uint64_t offset[3];
  heddle_extent_unit unit;
  /* Nonzero: the job belongs to the user and outlives the connection, and its buffers stay for
   * heddle_job_buffer(). */
  uint32_t detach;
  uint64_t timeout_ns; /* counted from its start; default: none */
  /* Buffer arguments to keep under labels once the job has succeeded. */
  const heddle_keep *keep;
  size_t keep_count;
  /* Any of these four selects the resumable build, in which a fault or the timeout stops the job
   * for inspection. See <heddle/inspect.h>. */
  uint32_t resumable;
  uint32_t stop_at_entry;         /* nonzero: stop before the first statement */
  uint64_t active_groups;         /* bounds the groups in flight; default: as many as fit */
  const char *const *breakpoints; /* as for heddle_breakpoint_add() */
  size_t breakpoint_count;
  uint64_t untuned; /* nonzero: pass over stored winners. See <heddle/tune.h>. */
  /* Checks the launch for bugs, in the resumable build. See <heddle/check.h>. */
  const struct heddle_check_options *check;
  /* Nonzero, with `detach`: if the connection closes before heddle_job_untether(), the job is
   * cancelled and its results are released. So a program that is killed leaves nothing behind. */
  uint64_t tethered;
  uint64_t tag; /* any number, by which the program can know the job again in heddle_job_info */
  /* Nonzero: the device's driver forms the groups of an exact grid, where the kernel could tell. It
   * gets a `local` that does not divide the extent as it is, for OpenCL 2.0's non-uniform groups.
   * With no local size given, required or tuned, it chooses one,
   * unless the job is resumable or the queue has several devices. Such a job is never split.
   * On a CPU, a small launch of unknown length may also run whole. */
  uint64_t driver_groups;
  /* Nonzero: a constant argument may be larger than the device says, and a slice less aligned, as
   * many drivers allow. If this one does not, the job fails. */
  uint64_t past_stated_limits;
  /* In the resumable build, threads move in lockstep in warps of so many. Default: a GPU's own
   * width, which is the only one that it takes, and no lockstep on a CPU. */
  uint64_t vector_width;
  /* Nonzero: if the resumable build cannot take the kernel or the launch, it runs natively instead
   * of failing, and the job's `native_reason` says why. A bad breakpoint still fails it. */
  uint64_t native_fallback;
} heddle_launch_options;

/* `local` divides `global`, unless Heddle chose it for an exact grid that no good size divides and
 * the kernel `allows_partial_groups`. The last group on an axis then holds what is left. */
typedef struct heddle_grid {
  uint32_t dimensions;
  uint64_t global[3]; /* 1 on unused axes, like `local` */
  uint64_t local[3];
  uint64_t offset[3];
} heddle_grid;

/* Checks the sizes and gives the grid that heddle_launch() would run. Needs no arguments set. */
HEDDLE_API heddle_status heddle_launch_grid(heddle_queue *queue, heddle_kernel *kernel,
                                            const heddle_launch_options *options,
                                            heddle_grid *grid);

/* Enqueues a job. Wrong sizes, unset arguments and buffers still mapped are refused at once. */
HEDDLE_API heddle_status heddle_launch(heddle_queue *queue, heddle_kernel *kernel,
                                       const heddle_launch_options *options,
                                       const heddle_wait_list *after, heddle_event **done);

/* ---- Moving data ----------------------------------------------------------------------------- */

typedef enum heddle_access {
  HEDDLE_MAP_READ = 1,
  HEDDLE_MAP_WRITE = 2,  /* read and write */
  HEDDLE_MAP_DISCARD = 3 /* every byte will be written, so the old ones are not fetched */
} heddle_access;

/* These wait for the queue's earlier commands, and for their own work. A map gives the buffer's own
 * pages, which the host may touch only until the unmap. */
HEDDLE_API heddle_status heddle_read(heddle_queue *queue, heddle_buffer *buffer, uint64_t offset,
                                     uint64_t bytes, void *host);
HEDDLE_API heddle_status heddle_write(heddle_queue *queue, heddle_buffer *buffer, uint64_t offset,
                                      uint64_t bytes, const void *host);
HEDDLE_API heddle_status heddle_map(heddle_queue *queue, heddle_buffer *buffer, uint64_t offset,
                                    uint64_t bytes, heddle_access access, void **host);

/* Ends a map, without waiting. */
HEDDLE_API heddle_status heddle_unmap(heddle_queue *queue, heddle_buffer *buffer, void *host);

/* A box of bytes. {.offset = o, .width = n} is a plain range: a zero height or depth means 1, and a
 * zero pitch means no gaps. */
typedef struct heddle_region {
  uint64_t offset;
  uint64_t width;
  uint64_t height;
  uint64_t depth;
  uint64_t row_pitch;
  uint64_t slice_pitch;
} heddle_region;

/* `host` must stay valid until the command completes. `host_region` has the same width, height and
 * depth as `region`; NULL means no offset and no gaps. */
HEDDLE_API heddle_status heddle_enqueue_read(heddle_queue *queue, heddle_buffer *buffer,
                                             const heddle_region *region, void *host,
                                             const heddle_region *host_region,
                                             const heddle_wait_list *after, heddle_event **done);
HEDDLE_API heddle_status heddle_enqueue_write(heddle_queue *queue, heddle_buffer *buffer,
                                              const heddle_region *region, const void *host,
                                              const heddle_region *host_region,
                                              const heddle_wait_list *after, heddle_event **done);

/* `*host` is set at once, and may be used when the command has succeeded. Unmap it either way. */
HEDDLE_API heddle_status heddle_enqueue_map(heddle_queue *queue, heddle_buffer *buffer,
                                            uint64_t offset, uint64_t bytes, heddle_access access,
                                            void **host, const heddle_wait_list *after,
                                            heddle_event **done);
HEDDLE_API heddle_status heddle_enqueue_unmap(heddle_queue *queue, heddle_buffer *buffer,
                                              void *host, const heddle_wait_list *after,
                                              heddle_event **done);

/* A map, the host's work and the unmap as one command. When the queue reaches it, `callback` gets
 * the range's bytes on the library's thread, and the queue goes on when that returns. It is not
 * called if the command fails. */
typedef void heddle_visit_callback(void *context, void *bytes);
HEDDLE_API heddle_status heddle_enqueue_visit(heddle_queue *queue, heddle_buffer *buffer,
                                              uint64_t offset, uint64_t bytes, heddle_access access,
                                              heddle_visit_callback *callback, void *context,
                                              const heddle_wait_list *after, heddle_event **done);

/* The regions have the same width, height and depth, and do not overlap. */
HEDDLE_API heddle_status heddle_enqueue_copy(heddle_queue *queue, heddle_buffer *source,
                                             const heddle_region *source_region,
                                             heddle_buffer *target,
                                             const heddle_region *target_region,
                                             const heddle_wait_list *after, heddle_event **done);

/* The pattern's size is a power of two up to 128, and divides `offset` and `bytes`. */
HEDDLE_API heddle_status heddle_enqueue_fill(heddle_queue *queue, heddle_buffer *buffer,
                                             uint64_t offset, uint64_t bytes, const void *pattern,
                                             size_t pattern_bytes, const heddle_wait_list *after,
                                             heddle_event **done);

/* Moves a buffer to the queue's device ahead of need. */
HEDDLE_API heddle_status heddle_enqueue_prefetch(heddle_queue *queue, heddle_buffer *buffer,
                                                 const heddle_wait_list *after,
                                                 heddle_event **done);

/* Does nothing, after the queue's earlier commands and `after`, and before its later ones. */
HEDDLE_API heddle_status heddle_enqueue_marker(heddle_queue *queue, const heddle_wait_list *after,
                                               heddle_event **done);

/* ---- Events ---------------------------------------------------------------------------------- */

#define HEDDLE_FOREVER UINT64_MAX

/* Return the command's own status and message, or HEDDLE_PENDING if it has not completed in time.
 */
HEDDLE_API heddle_status heddle_event_wait(heddle_event *event, uint64_t timeout_ns);
HEDDLE_API heddle_status heddle_event_poll(heddle_event *event);

/* A descriptor that polls readable from completion on. The event owns it: do not read or close it.
 */
HEDDLE_API heddle_status heddle_event_descriptor(heddle_event *event, int *descriptor);

/* Calls back once, on completion; before returning, if the event has completed already. A user
 * event calls back on the thread that completes it. */
HEDDLE_API heddle_status heddle_event_notify(heddle_event *event, heddle_event_callback *callback,
                                             void *context);

/* The same, but it calls back as soon as the command is known to be running, and at the latest just
 * before the callbacks for its completion. `status` is HEDDLE_PENDING if it is still running. */
HEDDLE_API heddle_status heddle_event_notify_start(heddle_event *event,
                                                   heddle_event_callback *callback, void *context);

typedef enum heddle_event_state {
  HEDDLE_EVENT_WAITING = 0,
  HEDDLE_EVENT_RUNNING = 1, /* see `report_starts` in heddle_queue_options */
  HEDDLE_EVENT_SUCCEEDED = 2,
  HEDDLE_EVENT_FAILED = 3,
  HEDDLE_EVENT_WITHDRAWN = 4 /* it has failed with a withdrawn user event, or is about to */
} heddle_event_state;

/* Unlike a poll, this does not count as returning a failure to the program. */
HEDDLE_API heddle_status heddle_event_peek(heddle_event *event, heddle_event_state *state);

/* Nanoseconds on the daemon's CLOCK_MONOTONIC. Start and end are the device's own measurements. */
typedef struct heddle_times {
  uint64_t queued_ns;
  uint64_t started_ns;
  uint64_t ended_ns;
} heddle_times;

/* HEDDLE_PENDING until the event has completed. */
HEDDLE_API heddle_status heddle_event_times(heddle_event *event, heddle_times *times);

/* Asks for a command to end with HEDDLE_CANCELLED, without waiting. A job that has started loses
 * its outputs. Cancelling a completed command does nothing. */
HEDDLE_API heddle_status heddle_event_cancel(heddle_event *event);

/* An event that the program completes itself, once. An `outcome` other than HEDDLE_OK fails the
 * commands that wait for it. Releasing it while pending cancels it. */
HEDDLE_API heddle_status heddle_user_event_create(heddle_connection *connection,
                                                  heddle_event **event);
HEDDLE_API heddle_status heddle_user_event_complete(heddle_event *event, heddle_status outcome);

/* Fails a user event on purpose. The commands that wait for it, and those that are already queued
 * behind them, end with HEDDLE_DEPENDENCY_FAILED. That is no failure of their queues, whose later
 * commands run. `*behind`, unless it is NULL, gets the number of those that were only queued
 * behind. */
HEDDLE_API heddle_status heddle_user_event_withdraw(heddle_event *event, size_t *behind);

/* Returns the event, which then takes one more release. */
HEDDLE_API heddle_event *heddle_event_retain(heddle_event *event);
HEDDLE_API void heddle_event_release(heddle_event *event);

/* ---- Jobs ------------------------------------------------------------------------------------ */

typedef enum heddle_job_state {
  HEDDLE_JOB_QUEUED = 0,
  HEDDLE_JOB_RUNNING = 1,
  HEDDLE_JOB_STOPPED = 2,
  HEDDLE_JOB_DONE = 3,
  HEDDLE_JOB_FAILED = 4,
  HEDDLE_JOB_CANCELLED = 5
} heddle_job_state;

typedef struct heddle_stop heddle_stop;                 /* see <heddle/inspect.h> */
typedef struct heddle_check_report heddle_check_report; /* see <heddle/check.h> */

typedef struct heddle_job_share {
  uint32_t device;
  uint64_t groups;
  uint64_t batches;
  uint64_t busy_ns;
} heddle_job_share;

typedef struct heddle_job_info {
  uint64_t id;
  heddle_job_state state;
  heddle_status status; /* HEDDLE_PENDING until it ends */
  const char *message;  /* why it failed, or "" */
  const char *kernel;
  const char *path;
  const char *unsplit_reason; /* why it kept to one of several devices, or "" */
  const char *note;           /* anything else that its user should know, or "" */
  const char *waiting_for;    /* what holds it up, or "" */
  const heddle_grid *grid;
  uint64_t groups;
  uint64_t groups_done;
  uint64_t queued_ns;                    /* from its arrival to its start, or to now */
  uint64_t running_ns;                   /* from its start to its end, or to now */
  uint64_t remaining_ns;                 /* an estimate; 0 if there is none */
  const heddle_job_share *const *shares; /* by device */
  uint32_t share_count;
  heddle_priority priority;
  bool cache_hit;
  bool detached;
  bool resumable;
  const heddle_stop *stop; /* NULL unless it is stopped */
  bool tuned;              /* its local size is a stored winner's */
  /* What a checked job has found, once it has stopped or run to its end. NULL in a job list. */
  const heddle_check_report *check;
  uint64_t memory_bytes; /* that it holds: its buffers, and the room for a resumable one's state */
  const char *user;      /* in a job list; otherwise "" */
  uint64_t tag;          /* from its launch's options */
  uint64_t results_ns;   /* how much longer an ended job's results stay; 0 if it has none */
  /* Why it runs natively, although its launch asked for the resumable build; otherwise "". */
  const char *native_reason;
} heddle_job_info;

typedef struct heddle_job_list {
  size_t count;
  const heddle_job_info *const *items; /* by id */
  uint64_t left_out;                   /* the newest jobs, past the limit on one list */
} heddle_job_list;

/* Describes the job behind an event from heddle_launch() or heddle_job_watch(), as it stands. Free
 * `*info` with heddle_free(). */
HEDDLE_API heddle_status heddle_event_job(heddle_event *event, const heddle_job_info **info);

/* The user's jobs, from any connection: unfinished and recent ones. Free with heddle_free(). */
HEDDLE_API heddle_status heddle_job_get(heddle_connection *connection, uint64_t job,
                                        const heddle_job_info **info);
HEDDLE_API heddle_status heddle_job_query(heddle_connection *connection,
                                          const heddle_job_list **list);

/* Lists every user's jobs. HEDDLE_DENIED unless the caller is one of the daemon's
 * administrators. */
HEDDLE_API heddle_status heddle_job_query_all(heddle_connection *connection,
                                              const heddle_job_list **list);

/* An event that completes with the job's status. A detached job's output, from its beginning, goes
 * to this connection's output callback. It cannot stand in a wait list. */
HEDDLE_API heddle_status heddle_job_watch(heddle_connection *connection, uint64_t job,
                                          heddle_event **event);

/* Asks for a job to end, without waiting. A detached job gives up its results, whether or not it
 * has ended. An administrator may name any user's job. */
HEDDLE_API heddle_status heddle_job_cancel(heddle_connection *connection, uint64_t job);

/* Opens the buffer that a detached job was given as `argument`. */
HEDDLE_API heddle_status heddle_job_buffer(heddle_connection *connection, uint64_t job,
                                           const char *argument, heddle_buffer **buffer);

/* Lets a job that was launched as `tethered` outlive its connection. */
HEDDLE_API heddle_status heddle_job_untether(heddle_connection *connection, uint64_t job);

/* Says that the program has stored these buffers of a detached job that is done. Once that holds
 * for every buffer that the kernel may write, the results stay for ten more minutes at most, in
 * place of the daemon's `result_time`. Buffers that the launch kept under labels count as stored.
 */
HEDDLE_API heddle_status heddle_job_collect(heddle_connection *connection, uint64_t job,
                                            const char *const *arguments, size_t count);

/* ---- Traces ---------------------------------------------------------------------------------- */

typedef enum heddle_span_kind {
  HEDDLE_SPAN_BATCH = 0,
  HEDDLE_SPAN_UPLOAD = 1,
  HEDDLE_SPAN_DOWNLOAD = 2,
  HEDDLE_SPAN_MERGE = 3,
  HEDDLE_SPAN_COPY = 4,
  HEDDLE_SPAN_FILL = 5
} heddle_span_kind;

typedef struct heddle_span {
  heddle_span_kind kind;
  uint32_t device;
  uint64_t job; /* 0 if it is no job's */
  uint64_t started_ns;
  uint64_t ended_ns;
  uint64_t first; /* a batch's first group, or a transfer's first byte */
  uint64_t count; /* groups, or bytes */
} heddle_span;

typedef struct heddle_trace {
  size_t count;
  const heddle_span *const *items;
  uint64_t dropped; /* spans past the limit */
} heddle_trace;

/* What a connection made with `trace` did since the last call. Free it with heddle_free(). */
HEDDLE_API heddle_status heddle_trace_collect(heddle_connection *connection,
                                              const heddle_trace **trace);

/* ---- The daemon and its cache ---------------------------------------------------------------- */

typedef struct heddle_worker_info {
  uint32_t pid;
  uint32_t device;
  const char *state; /* "starting", "warm", "assigned", "busy" or "stopping" */
} heddle_worker_info;

/* Everything after `uptime_ns` counts the calling user's own. */
typedef struct heddle_daemon_info {
  const char *version;
  const char *url;
  uint32_t pid;
  bool on_demand;
  bool sandboxed;
  uint64_t uptime_ns;
  uint64_t clients;
  uint64_t jobs_queued;
  uint64_t jobs_running;
  uint64_t jobs_ended;
  uint64_t buffers;
  uint64_t buffer_bytes;
  uint64_t uploaded_bytes;
  uint64_t downloaded_bytes;
  const heddle_worker_info *const *workers;
  uint32_t worker_count;
} heddle_daemon_info;

/* Free `*info` with heddle_free(). */
HEDDLE_API heddle_status heddle_daemon_query(heddle_connection *connection,
                                             const heddle_daemon_info **info);

/* Ends a daemon that runs as the calling user, and waits until it has let go of its socket. Unless
 * `force` is set, it is refused while jobs, results or kept buffers would be lost. */
HEDDLE_API heddle_status heddle_daemon_shutdown(heddle_connection *connection, bool force);

typedef struct heddle_cache_entry {
  const char *key;
  const char *path; /* of the source that was built */
  const char *device;
  uint64_t bytes;
  int64_t last_used; /* seconds since the epoch */
} heddle_cache_entry;

typedef struct heddle_cache_info {
  const char *directory;
  uint64_t bytes; /* the entries, and the files that drivers keep beside them */
  uint64_t limit_bytes;
  size_t count;
  const heddle_cache_entry *const *items; /* most recently used first */
} heddle_cache_info;

/* Free `*info` with heddle_free(). */
HEDDLE_API heddle_status heddle_cache_query(heddle_connection *connection,
                                            const heddle_cache_info **info);
HEDDLE_API heddle_status heddle_cache_clear(heddle_connection *connection);

#ifdef __cplusplus
}
#endif

#include "heddle/check.h"
#include "heddle/inspect.h"

#include <heddle/dispatch.h>
#include <heddle/group_size.h>
#include <heddle/image.h>
#include <heddle/resources.h>
#include <heddle/tensors.h>
#include <heddle/tune.h>

#endif
