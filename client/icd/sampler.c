/* Samplers, which libheddle takes as plain values. */
#include "objects.h"

static const cl_addressing_mode modes[] = {
    [HEDDLE_ADDRESS_CLAMP_TO_EDGE] = CL_ADDRESS_CLAMP_TO_EDGE,
    [HEDDLE_ADDRESS_CLAMP] = CL_ADDRESS_CLAMP,
    [HEDDLE_ADDRESS_NONE] = CL_ADDRESS_NONE,
    [HEDDLE_ADDRESS_REPEAT] = CL_ADDRESS_REPEAT,
    [HEDDLE_ADDRESS_MIRRORED_REPEAT] = CL_ADDRESS_MIRRORED_REPEAT,
};

static cl_int create(cl_context context, cl_bool normalized, cl_addressing_mode addressing,
                     cl_filter_mode filter, cl_sampler *made) {
  heddle_addressing mode = 0;
  while (mode < COUNT(modes) && modes[mode] != addressing)
    mode++;
  REQUIRE(is_a(context, CONTEXT), CL_INVALID_CONTEXT);
  REQUIRE(mode < COUNT(modes) && normalized <= CL_TRUE &&
              (filter == CL_FILTER_NEAREST || filter == CL_FILTER_LINEAR),
          CL_INVALID_VALUE);
  cl_sampler sampler = *made = object_create(sizeof *sampler, SAMPLER, context, NULL);
  REQUIRE(sampler, CL_OUT_OF_HOST_MEMORY);
  sampler->addressing = addressing;
  sampler->filter = filter;
  sampler->value = (heddle_sampler)HEDDLE_OPTIONS(
      heddle_sampler, .addressing = mode, .normalized = normalized,
      .filter = filter == CL_FILTER_LINEAR ? HEDDLE_FILTER_LINEAR : HEDDLE_FILTER_NEAREST);
  return CL_SUCCESS;
}

cl_sampler clCreateSampler(cl_context context, cl_bool normalized, cl_addressing_mode addressing,
                           cl_filter_mode filter, cl_int *error) {
  cl_sampler made = NULL;
  return object_result(create(context, normalized, addressing, filter, &made), &made, error);
}

static cl_int create_from_list(cl_context context, const cl_sampler_properties *list,
                               cl_sampler *made) {
  cl_uint values[] = {CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST};
  bool given[COUNT(values)] = {false};
  size_t count = 0;
  for (; list && list[count]; count += 2) {
    cl_sampler_properties which = list[count] - CL_SAMPLER_NORMALIZED_COORDS;
    REQUIRE(which < COUNT(values) && !given[which], CL_INVALID_VALUE);
    given[which] = true;
    values[which] = (cl_uint)list[count + 1];
  }
  TRY(create(context, values[0], values[1], values[2], made));
  if (list)
    memcpy((*made)->properties, list, (*made)->property_bytes = (count + 1) * sizeof *list);
  return CL_SUCCESS;
}

cl_sampler clCreateSamplerWithProperties(cl_context context, const cl_sampler_properties *list,
                                         cl_int *error) {
  cl_sampler made = NULL;
  return object_result(create_from_list(context, list, &made), &made, error);
}

cl_int clGetSamplerInfo(cl_sampler sampler, cl_sampler_info name, size_t room, void *value,
                        size_t *size) {
  struct answer answer = {room, value, size};
  REQUIRE(is_a(sampler, SAMPLER), CL_INVALID_SAMPLER);
  switch (name) {
  case CL_SAMPLER_REFERENCE_COUNT:
    return GIVE(cl_uint, sampler->object.references);
  case CL_SAMPLER_CONTEXT:
    return GIVE(cl_context, sampler->object.context);
  case CL_SAMPLER_NORMALIZED_COORDS:
    return GIVE(cl_bool, sampler->value.normalized != 0);
  case CL_SAMPLER_ADDRESSING_MODE:
    return GIVE(cl_addressing_mode, sampler->addressing);
  case CL_SAMPLER_FILTER_MODE:
    return GIVE(cl_filter_mode, sampler->filter);
  case CL_SAMPLER_PROPERTIES:
    return give(answer, sampler->properties, sampler->property_bytes);
  default:
    return CL_INVALID_VALUE;
  }
}
