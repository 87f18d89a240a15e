#include "client/lib/launch/group_size.h"

#include "client/lib/link/error.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define BLANKS " \t\r\n"

uint64_t heddle_ceil_div(uint64_t dividend, uint64_t divisor) {
  return divisor ? dividend / divisor + (dividend % divisor != 0) : 0;
}

uint64_t axes_volume(const uint64_t size[3]) {
  uint64_t total;
  if (__builtin_mul_overflow(size[0], size[1], &total) ||
      __builtin_mul_overflow(total, size[2], &total))
    return UINT64_MAX;
  return total;
}

static heddle_status check_above_zero(const char *what, const uint64_t axes[3]) {
  for (int axis = 0; axis < 3; axis++)
    if (!axes[axis])
      return fail(HEDDLE_INVALID, "the %s is 0 on the %c axis; every size must be at least 1", what,
                  "xyz"[axis]);
  return HEDDLE_OK;
}

heddle_status heddle_group_size_3d(uint64_t x, uint64_t y, uint64_t z, heddle_group_size *size) {
  REQUIRE(size);
  TRY(check_above_zero("group size", (uint64_t[]){x, y, z}));
  *size = (heddle_group_size){x, y, z};
  return HEDDLE_OK;
}

heddle_status heddle_group_size_2d(uint64_t x, uint64_t y, heddle_group_size *size) {
  return heddle_group_size_3d(x, y, 1, size);
}

heddle_status heddle_group_size_1d(uint64_t x, heddle_group_size *size) {
  return heddle_group_size_3d(x, 1, 1, size);
}

uint64_t heddle_group_size_total(heddle_group_size size) {
  return axes_volume((uint64_t[]){size.x, size.y, size.z});
}

uint32_t heddle_group_size_dimensions(heddle_group_size size) {
  if (size.z > 1)
    return 3;
  return size.y > 1 ? 2 : 1;
}

bool heddle_group_size_is_1d(heddle_group_size size) {
  return heddle_group_size_dimensions(size) == 1;
}

bool heddle_group_size_is_2d(heddle_group_size size) {
  return heddle_group_size_dimensions(size) == 2;
}

bool heddle_group_size_is_3d(heddle_group_size size) {
  return heddle_group_size_dimensions(size) == 3;
}

bool heddle_group_size_equal(heddle_group_size a, heddle_group_size b) {
  return a.x == b.x && a.y == b.y && a.z == b.z;
}

/* Sizes are mostly powers of two, so each product's high half is folded into the low one. */
static uint64_t mix(uint64_t hash, uint64_t value) {
  const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
  hash = (hash ^ value) * golden_ratio;
  return hash ^ hash >> 32;
}

uint64_t heddle_group_size_hash(heddle_group_size size) {
  return mix(mix(mix(0, size.x), size.y), size.z);
}

void heddle_group_size_to_array(heddle_group_size size, uint64_t array[3]) {
  array[0] = size.x;
  array[1] = size.y;
  array[2] = size.z;
}

char *heddle_group_size_format(heddle_group_size size, char text[HEDDLE_GROUP_SIZE_TEXT_BYTES]) {
  const size_t room = HEDDLE_GROUP_SIZE_TEXT_BYTES;
  if (heddle_group_size_is_3d(size))
    snprintf(text, room, "(%" PRIu64 ", %" PRIu64 ", %" PRIu64 ")", size.x, size.y, size.z);
  else if (heddle_group_size_is_2d(size))
    snprintf(text, room, "(%" PRIu64 ", %" PRIu64 ")", size.x, size.y);
  else
    snprintf(text, room, "(%" PRIu64 ")", size.x);
  return text;
}

static bool accept(const char **at, const char *token) {
  *at += strspn(*at, BLANKS);
  bool found = strncmp(*at, token, strlen(token)) == 0;
  *at += found ? strlen(token) : 0;
  return found;
}

static heddle_status refuse_text(const char *text, const char *cause) {
  return fail(HEDDLE_INVALID,
              "'%.80s' is not a size: %s\n"
              "sizes are decimal and x comes first: 256, 16,16, 16x16 or (16, 16)",
              text, cause);
}

static heddle_status parse_axis(const char *text, const char **at, uint64_t *value) {
  *at += strspn(*at, BLANKS);
  const char *end = *at + strspn(*at, "0123456789");
  if (end == *at)
    return refuse_text(text, "each axis needs a whole number above 0");
  for (*value = 0; *at < end; ++*at)
    if (__builtin_mul_overflow(*value, 10, value) ||
        __builtin_add_overflow(*value, **at - '0', value))
      return refuse_text(text, "a number is too large");
  return HEDDLE_OK;
}

heddle_status heddle_group_size_parse(const char *text, heddle_group_size *size) {
  REQUIRE(text);
  REQUIRE(size);
  const char *at = text;
  const char *closer = "";
  if (accept(&at, "("))
    closer = ")";
  else if (accept(&at, "["))
    closer = "]";
  uint64_t axes[3] = {1, 1, 1};
  size_t count = 0;
  do {
    if (count == 3)
      return refuse_text(text, "at most 3 numbers may be given");
    TRY(parse_axis(text, &at, &axes[count++]));
  } while (accept(&at, ",") || accept(&at, "x") || accept(&at, "X") || accept(&at, "×"));
  if (!accept(&at, closer) || at[strspn(at, BLANKS)])
    return refuse_text(text, *at ? "it has more than whole numbers and separators"
                                 : "its bracket is not closed");
  return heddle_group_size_3d(axes[0], axes[1], axes[2], size);
}

heddle_status heddle_group_size_check(heddle_group_size size, uint64_t max_total,
                                      const uint64_t max_extent[3]) {
  const uint64_t axes[3] = {size.x, size.y, size.z};
  char text[HEDDLE_GROUP_SIZE_TEXT_BYTES];
  TRY(check_above_zero("group size", axes));
  if (size.x > max_total / size.y / size.z)
    return fail(HEDDLE_LIMIT, "%s passes the limit of %" PRIu64 " work items in a group",
                heddle_group_size_format(size, text), max_total);
  for (int axis = 0; max_extent && axis < 3; axis++)
    if (axes[axis] > max_extent[axis])
      return fail(HEDDLE_LIMIT, "%s passes the limit of %" PRIu64 " on the %c axis",
                  heddle_group_size_format(size, text), max_extent[axis], "xyz"[axis]);
  return HEDDLE_OK;
}

void group_grow(const uint64_t grid[3], uint64_t max_total, const uint64_t room[3],
                uint64_t size[3]) {
  for (;;) {
    int shortest = -1;
    uint64_t grown = 0;
    for (int axis = 0; axis < 3; axis++) {
      uint64_t next = size[axis] + MIN(size[axis], grid[axis] - size[axis]);
      uint64_t total;
      if (next > size[axis] && next <= room[axis] &&
          (shortest < 0 || size[axis] < size[shortest]) &&
          !__builtin_mul_overflow(next, size[(axis + 1) % 3] * size[(axis + 2) % 3], &total) &&
          total <= max_total) {
        shortest = axis;
        grown = next;
      }
    }
    if (shortest < 0)
      return;
    size[shortest] = grown;
  }
}

heddle_status heddle_group_size_optimal(uint64_t x, uint64_t y, uint64_t z, uint64_t max_total,
                                        const uint64_t max_extent[3], heddle_group_size *size) {
  const uint64_t grid[3] = {x, y, z};
  const uint64_t *room = max_extent ? max_extent : grid;
  TRY(check_above_zero("grid", grid));
  TRY(check_above_zero("limit", room));
  if (!max_total)
    return fail(HEDDLE_INVALID, "the limit on a group is 0; it must be at least 1");
  uint64_t axes[3] = {1, 1, 1};
  group_grow(grid, max_total, room, axes);
  return heddle_group_size_3d(axes[0], axes[1], axes[2], size);
}
