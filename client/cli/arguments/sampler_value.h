/* Parses the value of a sampler argument. It is "sampler:", then words such as linear, clamp and
 * normalized, which set the filter, the addressing mode and the kind of coordinates. */
#pragma once

#include <heddle.h>

bool sampler_value_parse(const char *text, heddle_sampler *sampler);
