/* Describes an access to memory in the terms of the user's source. The device records only a
 * pointer, which is an object's number and an offset in bytes. With the types in the compiler's
 * map, that becomes "out[1000]" or "points[7].position.y". Faults and instruments share these
 * phrases. */
#pragma once

#include "daemon/worker/expr/memory.h"
#include "proto/base/bytes.h"

/* One access, which may be the example for those of many threads. */
struct access {
  struct debuggee *debuggee;
  const Hd__CheckSite *site; /* has its action and size, and its object if that is known */
  uint64_t pointer;
  uint64_t low, high; /* the lowest and highest pointer of all those threads */
};

/* "read", "wrote" or "atomically changed". */
const char *action_verb(uint32_t action);

/* The letter that selects a lane of a vector with that many: after ".s" if there are more than
 * 4. */
char lane_letter(uint64_t lanes, uint64_t lane);

/* "3", or "3..7" if they differ. */
void text_add_span(struct bytes *text, int64_t low, int64_t high);

/* Both give the object that a pointer of the access was checked against. */
struct address access_locate(const struct access *access, uint64_t pointer);
const char *access_object_name(const struct access *access, uint64_t pointer);

/* Names the smallest part of the object that holds `bytes` at the pointer, such as "carry" or
 * "tile[2][3]". Those bytes lie within the object. */
void access_add_place(struct bytes *text, const struct access *access, uint64_t pointer,
                      uint64_t bytes);

/* Names the places of all the threads: "out[0..63]", or else the first and the last. */
void access_add_places(struct bytes *text, const struct access *access);

/* Adds a sentence without its subject: "wrote out[1000..1023], but out has 1000 floats". */
void access_add_out_of_bounds(struct bytes *text, const struct access *access);
