/* Reads one part of a program (see sources.h): its source, its options, and the headers that a C
 * compiler would find for it.
 *
 * There is no preprocessor here. The text is searched for anything that looks like an #include of a
 * literal name, and each such file that exists is added, since a header too many does no harm. The
 * daemon reports any that is still missing. The part belongs to `sources`, which holds its memory
 * and counts its bytes. */
#pragma once

#include "client/lib/launch/sources.h"

heddle_status part_gather(struct sources *sources, struct part *part,
                          const heddle_build_options *options);

/* As sources_add_missing(), for the part that lacks the header. */
heddle_status part_add_missing(struct sources *sources, struct part *part,
                               const Hd__MissingHeader *missing, bool *added);
