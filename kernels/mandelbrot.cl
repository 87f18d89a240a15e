/* For each pixel, the number of steps of z = z^2 + c before |z| exceeds 2, up to `limit`.
 * The picture spans `span` along the real axis, around `centre`, with the imaginary axis upward.
 * Launch it with --items width,height; centre=-0.5,0 span=3 shows the whole set. */

/* Near the boundary one rounding changes the count, so no device may fuse operations. */
#pragma OPENCL FP_CONTRACT OFF

kernel void mandelbrot(uint width, uint height, float2 centre, float span, uint limit,
                       global uint *steps) {
  size_t x = get_global_id(0);
  size_t y = get_global_id(1);
  if (x >= width || y >= height)
    return;
  float pixel = span / width;
  float2 c = centre + pixel * (float2)(x - 0.5f * width, 0.5f * height - y);
  float2 z = 0.0f;
  uint count = 0;
  for (; count < limit && z.x * z.x + z.y * z.y <= 4.0f; count++)
    z = (float2)(z.x * z.x - z.y * z.y, 2.0f * z.x * z.y) + c;
  steps[y * width + x] = count;
}
