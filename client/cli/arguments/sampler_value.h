/* What a sampler argument is given: "sampler:", then words such as linear, clamp and normalized. */
#pragma once

#include <heddle.h>

bool sampler_value_parse(const char *text, heddle_sampler *sampler);
