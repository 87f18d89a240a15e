/* A Gaussian blur of `source` into `target`, an image of the same size. `sigma` is the standard
 * deviation in pixels; the weights stop at three times that.
 * Launch it with --items width,height. */

/* Past the border, the nearest pixel repeats. */
constant sampler_t nearest =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void blur(float sigma, read_only image2d_t source, write_only image2d_t target) {
  int2 pixel = (int2)(get_global_id(0), get_global_id(1));
  if (any(pixel >= get_image_dim(target)))
    return;
  int radius = ceil(3.0f * sigma);
  float falloff = radius > 0 ? -0.5f / (sigma * sigma) : 0.0f;
  float4 sum = 0.0f;
  float total_weight = 0.0f;
  for (int dy = -radius; dy <= radius; dy++) {
    for (int dx = -radius; dx <= radius; dx++) {
      float weight = exp(falloff * (dx * dx + dy * dy));
      sum += weight * read_imagef(source, nearest, pixel + (int2)(dx, dy));
      total_weight += weight;
    }
  }
  write_imagef(target, pixel, sum / total_weight);
}
