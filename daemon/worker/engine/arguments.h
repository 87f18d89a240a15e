/* Binds a launch's arguments to the objects of its resumable kernel.
 *
 * In that kernel a pointer is an object's number and an offset (see frame_layout.h). The compiler
 * knows where variables and constants lie, but the sizes of buffers and of local arguments come
 * with the launch. This module completes the table of objects that the kernel checks accesses
 * against, copies the arguments' values in among the constants, and holds on to the buffers while
 * the job lasts. */
#pragma once

#include "daemon/worker/engine/host_view.h"
#include "daemon/worker/engine/layout.h"

struct binding {
  /* Of an argument that is passed by value. It lies among the constants. */
  const uint8_t *value;

  /* The rest is for a buffer that is not a null pointer. */
  device_buffer buffer; /* retained; NULL for any other argument */
  uint64_t memory;
  uint64_t start;        /* within the memory */
  struct binding *first; /* the first argument in the same memory, which may be this one */
  struct host_view view; /* of the whole memory; only `first` has one */
  bool assignable;       /* the request that is being served may write it */
  bool assigned;         /* and has done so */
};

struct arguments {
  const Hd__Resumable *map;
  const Hd__Run *run;
  struct binding *bindings; /* by argument */
  uint32_t *argument_of;    /* by object, for a buffer */
  uint8_t *constants;
  uint64_t *objects; /* the table that runtime.cl describes */
  device_buffer device_constants, device_objects;
  uint64_t instance;          /* of the program: see variables.h */
  struct host_view variables; /* of the start of `device_constants` */
};

/* Adds the local arguments to the layout, and sets the aliases in `facts`. What it allocates lives
 * in the arena. */
bool arguments_bind(struct arguments *arguments, const Hd__Begin *begin, struct launch_facts *facts,
                    struct layout *layout, struct host_views *views, struct arena *arena);

/* Gives the device the constants and the table of objects, which the host must not change
 * afterwards. */
device_error arguments_upload(struct arguments *arguments, struct host_views *views);

/* Adds the user's arguments to a call of the kernel, as the map's parameters declare them, and
 * takes the program-scope variables for it. The caller calls images_write_back() after the launch.
 */
bool arguments_pass(const struct arguments *arguments, const struct device *device,
                    struct kernel_call *call);

/* Takes one that is all zeros. */
void arguments_free(struct arguments *arguments);

/* Where an object lies in the frame, in local memory or among the constants. */
static inline uint64_t arguments_object_offset(const struct arguments *arguments, uint64_t object) {
  return arguments->objects[2 * object];
}

/* Gives 0 for a number that is no object's. */
static inline uint64_t arguments_object_size(const struct arguments *arguments, uint64_t object) {
  return object < arguments->map->n_objects ? arguments->objects[2 * object + 1] : 0;
}

/* The table has a word for each object that an instrument may set when it allocates. */
static inline uint64_t *arguments_instrument_words(struct arguments *arguments) {
  return arguments->objects + 2 * arguments->map->n_objects;
}
