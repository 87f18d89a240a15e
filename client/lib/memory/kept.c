/* The public calls for kept buffers. Each is one request to the daemon. */
#include "client/lib/memory/kept.h"

#include "client/lib/link/request.h"
#include "client/lib/link/result.h"
#include "client/lib/memory/buffer.h"

heddle_status label_check(const char *label) {
  if (label && label_valid(label))
    return HEDDLE_OK;
  return fail(HEDDLE_INVALID,
              "'%.100s' is not a label: use 1 to %d letters, digits, '_', '.' or '-'",
              label ? label : "", MAX_LABEL_BYTES);
}

heddle_status heddle_kept_put(heddle_buffer *buffer, const char *label) {
  REQUIRE(buffer);
  TRY(label_check(label));
  ENTER(buffer->object.connection);
  Hd__KeptPut put = HD__KEPT_PUT__INIT;
  put.buffer = buffer->object.id;
  put.label = (char *)label;
  Hd__Request request = REQUEST(KEPT_PUT, kept_put, &put);
  return request_confirm(entered, &request);
}

heddle_status heddle_kept_open(heddle_connection *connection, const char *label,
                               heddle_buffer **buffer) {
  REQUIRE(connection);
  REQUIRE(buffer);
  TRY(label_check(label));
  ENTER(connection);
  Hd__Request request = REQUEST(KEPT_OPEN, kept_open, (char *)label);
  return buffer_open(connection, &request, buffer);
}

heddle_status heddle_kept_remove(heddle_connection *connection, const char *label) {
  REQUIRE(connection);
  TRY(label_check(label));
  ENTER(connection);
  Hd__Request request = REQUEST(KEPT_REMOVE, kept_remove, (char *)label);
  return request_confirm(connection, &request);
}

heddle_status heddle_kept_query(heddle_connection *connection, const heddle_kept_list **list) {
  REQUIRE(connection);
  REQUIRE(list);
  ENTER(connection);
  Hd__Request request = REQUEST(KEPT_QUERY, kept_query, &empty_message);
  struct arena arena = {0};
  Hd__Reply *reply;
  TRY(request_call(connection, &request, HD__REPLY__BODY_KEPT, &arena, &reply));

  size_t count = reply->kept->n_items;
  heddle_kept_info **items = item_pointers(&arena, count, sizeof **items);
  heddle_kept_list *result = result_new(sizeof *result, &arena);
  if (!items || !result)
    return result_abandon(result);
  for (size_t i = 0; i < count; i++) {
    const Hd__Kept *kept = reply->kept->items[i];
    *items[i] = (heddle_kept_info){
        .label = kept->label,
        .bytes = kept->bytes,
        .devices = kept->devices,
        .device_count = (uint32_t)kept->n_devices,
        .on_host = kept->on_host,
        .damaged = kept->damaged,
    };
    if (!layout_import(result_arena(result), kept->layout, &items[i]->layout))
      return result_abandon(result);
  }
  *result = (heddle_kept_list){count, (const heddle_kept_info *const *)items};
  *list = result;
  return HEDDLE_OK;
}
