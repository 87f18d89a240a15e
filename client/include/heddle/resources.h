/* What a kernel takes of a device. <heddle.h> includes this file, and its rules hold here too.
 * docs/reference/info.md says where each figure comes from. */
#ifndef HEDDLE_RESOURCES_H
#define HEDDLE_RESOURCES_H

#include <heddle.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Occupancy, which needs no daemon -------------------------------------------------------- */

/* Bits. Each one that is set would, by itself, keep a compute unit from holding another group. */
typedef enum heddle_occupancy_limit {
  HEDDLE_LIMITED_BY_THREADS = 1,
  HEDDLE_LIMITED_BY_REGISTERS = 2,
  HEDDLE_LIMITED_BY_LOCAL_MEMORY = 4,
  HEDDLE_LIMITED_BY_GROUPS = 8
} heddle_occupancy_limit;

typedef struct heddle_occupancy_options {
  size_t size;
  uint32_t capability_major; /* an NVIDIA compute capability */
  uint32_t capability_minor;
  uint64_t threads;                /* in a group */
  uint64_t registers;              /* of a thread */
  uint64_t local_memory_bytes;     /* of a group */
  uint64_t max_local_memory_bytes; /* what a group may have; default: 48 KiB */
  uint64_t max_group_registers;    /* likewise; default: the architecture's */
} heddle_occupancy_options;

typedef struct heddle_occupancy {
  double fraction;     /* wavefronts / max_wavefronts */
  uint32_t groups;     /* that one compute unit holds at once; 0 if such a group cannot run */
  uint32_t wavefronts; /* in those groups */
  uint32_t max_wavefronts;
  uint32_t limited_by;    /* heddle_occupancy_limit bits */
  uint32_t max_registers; /* the most that a thread can have in a group of this size */
  uint32_t reserved;
} heddle_occupancy;

/* HEDDLE_UNSUPPORTED for a compute capability that this version does not know. */
HEDDLE_API heddle_status heddle_occupancy_calculate(const heddle_occupancy_options *options,
                                                    heddle_occupancy *occupancy);

/* ---- Resource reports ------------------------------------------------------------------------ */

typedef enum heddle_provenance {
  HEDDLE_UNKNOWN = 0,  /* the value is 0, and means nothing */
  HEDDLE_REPORTED = 1, /* stated by the driver, its compiler, the source or the launch */
  HEDDLE_DERIVED = 2   /* worked out from such statements */
} heddle_provenance;

typedef struct heddle_figure {
  uint64_t value; /* 1 or 0 for yes or no */
  heddle_provenance provenance;
  const char *basis; /* for people: where it comes from, or why it is unknown */
} heddle_figure;

/* A wavefront is a warp. A SIMD is a compute unit, as in AMD's CAL. */
typedef struct heddle_resources {
  uint32_t device;
  const char *architecture;   /* "sm_90", or "" */
  const heddle_grid *grid;    /* NULL if the launch gives no extent */
  const char *unsplit_reason; /* why it cannot be split over devices, or "" */

  heddle_figure registers_used; /* by one thread */
  heddle_figure registers_available;
  heddle_figure shared_registers;       /* between wavefronts; those that the kernel asks for */
  heddle_figure shared_registers_total; /* with those that the compiler adds */
  heddle_figure spill_store_bytes;
  heddle_figure spill_load_bytes;
  heddle_figure local_memory_used; /* bytes for one group, local arguments included */
  heddle_figure local_memory_available;
  heddle_figure stack_used; /* bytes for one thread */
  heddle_figure stack_available;

  heddle_figure threads_per_group;
  heddle_figure threads_per_group_x;
  heddle_figure threads_per_group_y;
  heddle_figure threads_per_group_z;
  heddle_figure total_groups;
  heddle_figure wavefront_size;

  heddle_figure groups_per_simd; /* at once */
  heddle_figure wavefronts_per_simd;
  heddle_figure max_wavefronts_per_simd;
  heddle_figure at_max_wavefronts;
  heddle_figure limited_by; /* heddle_occupancy_limit bits */
  double occupancy;         /* from 0 to 1, with the provenance of `wavefronts_per_simd` */

  heddle_figure slow_mode;         /* the launch runs in the resumable build */
  heddle_figure needs_group_count; /* Heddle must supply it when the job runs in parts */
} heddle_resources;

/* Describes a launch on one device without running it, and builds the program for that device if
 * need be. `launch` may be NULL or have no extent: the group is then of its local size, the
 * required one or the default one. Of the kernel's arguments, only local memory counts.
 * Free `*resources` with heddle_free(). */
HEDDLE_API heddle_status heddle_kernel_resources(heddle_kernel *kernel, uint32_t device,
                                                 const heddle_launch_options *launch,
                                                 const heddle_resources **resources);

#ifdef __cplusplus
}
#endif

#endif
