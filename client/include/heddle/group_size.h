/* The size of a work group, as a plain value. Nothing here needs a daemon, and the calls that
 * cannot fail return their answer instead of a status. <heddle.h> includes this file. */
#include <heddle.h> /* outside the guard, since other headers that it includes need this one */

#ifndef HEDDLE_GROUP_SIZE_H
#define HEDDLE_GROUP_SIZE_H

#ifdef __cplusplus
extern "C" {
#endif

/* Work items on each axis: at least 1, and 1 on unused axes. This struct will not grow. */
typedef struct heddle_group_size {
  uint64_t x;
  uint64_t y;
  uint64_t z;
} heddle_group_size;

static const heddle_group_size HEDDLE_GROUP_SIZE_1 = {1, 1, 1};
static const heddle_group_size HEDDLE_GROUP_SIZE_256 = {256, 1, 1};
static const heddle_group_size HEDDLE_GROUP_SIZE_512 = {512, 1, 1};
static const heddle_group_size HEDDLE_GROUP_SIZE_1024 = {1024, 1, 1};
static const heddle_group_size HEDDLE_GROUP_SIZE_16X16 = {16, 16, 1};
static const heddle_group_size HEDDLE_GROUP_SIZE_32X32 = {32, 32, 1};

/* These refuse an axis of 0. */
HEDDLE_API heddle_status heddle_group_size_1d(uint64_t x, heddle_group_size *size);
HEDDLE_API heddle_status heddle_group_size_2d(uint64_t x, uint64_t y, heddle_group_size *size);
HEDDLE_API heddle_status heddle_group_size_3d(uint64_t x, uint64_t y, uint64_t z,
                                              heddle_group_size *size);

/* x * y * z, or UINT64_MAX if that is more. */
HEDDLE_API uint64_t heddle_group_size_total(heddle_group_size size);

/* 3 if z > 1, else 2 if y > 1, else 1. Exactly one of the three tests holds. */
HEDDLE_API uint32_t heddle_group_size_dimensions(heddle_group_size size);
HEDDLE_API bool heddle_group_size_is_1d(heddle_group_size size);
HEDDLE_API bool heddle_group_size_is_2d(heddle_group_size size);
HEDDLE_API bool heddle_group_size_is_3d(heddle_group_size size);

HEDDLE_API bool heddle_group_size_equal(heddle_group_size a, heddle_group_size b);

/* Equal for equal sizes, in every process. */
HEDDLE_API uint64_t heddle_group_size_hash(heddle_group_size size);

/* x, y and z, as `local` in heddle_launch_options takes them. */
HEDDLE_API void heddle_group_size_to_array(heddle_group_size size, uint64_t array[3]);

/* Holds the text of any size. */
#define HEDDLE_GROUP_SIZE_TEXT_BYTES 67

/* Writes "(256)", "(16, 16)" or "(8, 8, 4)", and returns `text`. */
HEDDLE_API char *heddle_group_size_format(heddle_group_size size,
                                          char text[HEDDLE_GROUP_SIZE_TEXT_BYTES]);

/* Reads one to three decimal sizes, x first: "(16, 16)", "[16, 16]", "16,16" or "16x16". */
HEDDLE_API heddle_status heddle_group_size_parse(const char *text, heddle_group_size *size);

/* In the two calls below, `max_total` and `max_extent` are limits such as a device's
 * `max_group_size` and `max_group_extent`. `max_extent` may be NULL, for no limits by axis. */

/* HEDDLE_OK if the size is valid. HEDDLE_LIMIT names the limit that it passes. */
HEDDLE_API heddle_status heddle_group_size_check(heddle_group_size size, uint64_t max_total,
                                                 const uint64_t max_extent[3]);

/* The largest group, as near to a square or a cube as may be, that is within the limits and within
 * a grid of x by y by z items; give 1 for unused axes. Each axis is a power of two or the whole of
 * the grid's, and takes the room that a thin one leaves. It need not divide the grid. */
HEDDLE_API heddle_status heddle_group_size_optimal(uint64_t x, uint64_t y, uint64_t z,
                                                   uint64_t max_total, const uint64_t max_extent[3],
                                                   heddle_group_size *size);

/* The quotient rounded up, such as the groups that cover some items. It cannot overflow. A divisor
 * of 0 gives 0. */
HEDDLE_API uint64_t heddle_ceil_div(uint64_t dividend, uint64_t divisor);

#ifdef __cplusplus
}
#endif

#endif
