/* What the calls of heddle/inspect.h share.
 *
 * Each call builds an Inspect message, sends it with inspect_call(), and fills in a public struct
 * from the answer. The answer stays in the result's arena, so the struct can point into it without
 * copying. An answer comes from a worker, so its counts and indices are checked before they are
 * used.
 *
 * Unlike the rest of the library, these functions expect the connection's lock not to be held:
 * inspect_call() takes it, and the answer is taken apart without it. */
#pragma once

#include "client/lib/link/connection.h"

/* An initialiser: INSPECT(7, PAUSE, pause, &nothing). */
#define INSPECT(id, CASE, field, value)                                                            \
  {                                                                                                \
    .base = PROTOBUF_C_MESSAGE_INIT(&hd__inspect__descriptor), .job = (id),                        \
    .body_case = HD__INSPECT__BODY_##CASE, .field = (value)                                        \
  }

extern Hd__Nothing nothing_message;

/* Asks, and gives a zeroed result of `size` in whose arena the answer lives. With `expected` unset,
 * any answer will do. */
heddle_status inspect_call(heddle_connection *connection, Hd__Inspect *question,
                           Hd__Inspected__BodyCase expected, size_t size, void *result,
                           const Hd__Inspected **answer);

/* Frees the result of an answer that contradicts itself, and gives HEDDLE_UNSUPPORTED. */
heddle_status inspect_malformed(void *result);

/* Asks a question whose answer is a table. */
heddle_status table_ask(heddle_connection *connection, Hd__Inspect *question,
                        const heddle_table **table);

/* Fills in a table's entry or a value, with the number that its text spells. */
void entry_import(Hd__CellKind kind, const char *text, heddle_cell *entry);

/* A NULL page is the first, as large as fits. */
Hd__Page page_export(const heddle_page *page);

/* `thread` may be HEDDLE_STOP_THREAD. */
Hd__Focus focus_export(uint64_t thread, uint32_t frame);
