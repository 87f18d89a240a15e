/* Checks an access that is in bounds against its buffer's mode, and against the alignment that its
 * type needs. A misaligned access is not made, since it could kill the whole launch.
 *
 *   *p = 1;      if (a2 && FORBIDDEN(1) & 4) RECORD_HIT(...);
 *                if (a2 && a1 % 4) RECORD_HIT(...);
 *                a2 &= !(a1 % 4);
 *
 * Here a1 is the offset, and a2 says whether it is in bounds. See places.h. */
#include "daemon/compiler/lower/check/checker.h"

#include <inttypes.h>

void check_address(struct lowering *lowering, const struct reference *reference,
                   struct place *place) {
  const char *fits = place->in_bounds;
  if (!fits)
    return;
  const char *details = format(lowering, "%s, 0, 0", place->pointer);
  struct check_site site = CHECK_SITE(MODE, .point = place->point, .object = place->target,
                                      .action = reference->action, .size = reference->bytes);
  if (CHECKS(lowering, ACCESS_MODE) && (place->space == IN_GLOBAL || place->space == ANYWHERE))
    emit_check(lowering,
               format(lowering, "%s && FORBIDDEN(%s) & %u", fits, place->object, reference->action),
               site, details);
  if (CHECKS(lowering, MISALIGNED) && reference->alignment > 1) {
    const char *excess = format(lowering, "%s %% %" PRIu64, place->within, reference->alignment);
    site.cause = HD__CHECK_SITE__CAUSE__ALIGNMENT;
    site.size = reference->alignment;
    emit_check(lowering, format(lowering, "%s && %s", fits, excess), site, details);
    emit(lowering, "%s &= !(%s);", fits, excess);
  }
}
