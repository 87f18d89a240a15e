/* Tracks which unset user events a command waits for, directly or through other commands.
 *
 * A user event is a gate, which is closed until the program sets the event. Every other wait ends
 * by itself, but a gate may open only once the program has seen a later command complete. So an
 * out-of-order queue must know which gates hold a command before it lines another up behind it.
 *
 * Each closed gate has one of 64 slots, and a set of gates is a mask of slots, which commands pass
 * on to those that follow them. Slots are used again, so a set also notes how many gates there had
 * been when it was made, and a younger gate is not its member. Gates that find no free slot share
 * the last one. These functions may be called on any thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Zeros are the empty set. */
struct gates {
  uint64_t slots;
  uint64_t newest; /* no gate in it has a higher serial number */
};

/* Makes a closed gate, as a set of one. Open it exactly once. */
struct gates gate_create(void);
void gate_open(struct gates gate);

struct gates gates_union(struct gates a, struct gates b);
bool gates_any_closed(struct gates gates);

/* Whether each closed gate of `inner` is sure to be among `outer`. */
bool gates_within(struct gates inner, struct gates outer);
