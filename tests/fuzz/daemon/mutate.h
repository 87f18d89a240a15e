/* Mutation of protobuf messages that keeps them well-formed, so that inputs get past the parser. */
#pragma once

#include <protobuf-c/protobuf-c.h>
#include <stddef.h>
#include <stdint.h>

/* Changes, adds, repeats or drops one field, at or somewhere below the top's field `within`.
 * Gives the new size, which is at most `room`. */
size_t mutate_message(const ProtobufCMessageDescriptor *type, const char *within, uint8_t *data,
                      size_t size, size_t room, unsigned seed);
