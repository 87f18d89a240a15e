#include "client/lib/inspect/inspect.h"

#include "client/lib/link/request.h"
#include "client/lib/link/result.h"

#include <string.h>

Hd__Nothing nothing_message = HD__NOTHING__INIT;

heddle_status inspect_call(heddle_connection *connection, Hd__Inspect *question,
                           Hd__Inspected__BodyCase expected, size_t size, void *result,
                           const Hd__Inspected **answer) {
  ENTER(connection);
  Hd__Request request = REQUEST(INSPECT, inspect, question);
  struct arena arena = {0};
  Hd__Reply *reply;
  TRY(request_call(connection, &request, HD__REPLY__BODY_INSPECTED, &arena, &reply));
  void *made = result_new(size, &arena);
  if (!made)
    return fail_no_memory();
  if (expected && reply->inspected->body_case != expected)
    return inspect_malformed(made);
  memcpy(result, &made, sizeof made);
  *answer = reply->inspected;
  return HEDDLE_OK;
}

heddle_status inspect_malformed(void *result) {
  heddle_free(result);
  return fail(HEDDLE_UNSUPPORTED, "the daemon's answer is not understood");
}

Hd__Page page_export(const heddle_page *page) {
  Hd__Page message = HD__PAGE__INIT;
  if (page) {
    message.first = page->first;
    message.count = page->count;
  }
  return message;
}

Hd__Focus focus_export(uint64_t thread, uint32_t frame) {
  Hd__Focus focus = HD__FOCUS__INIT;
  focus.chosen = thread != HEDDLE_STOP_THREAD;
  focus.thread = focus.chosen ? thread : 0;
  focus.frame = frame;
  return focus;
}

heddle_status heddle_job_pause(heddle_connection *connection, uint64_t job) {
  REQUIRE(connection);
  Hd__Inspect question = INSPECT(job, PAUSE, pause, &nothing_message);
  const Hd__Inspected *answer;
  void *result;
  TRY(inspect_call(connection, &question, HD__INSPECTED__BODY__NOT_SET, 0, &result, &answer));
  heddle_free(result);
  return HEDDLE_OK;
}
