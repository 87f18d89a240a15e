#define X ((int)get_global_id(0))
#define Y ((int)get_global_id(1))
#define Z ((int)get_global_id(2))
#define FLAT ((Z * get_global_size(1) + Y) * get_global_size(0) + X)

#ifdef cl_khr_3d_image_writes
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
#endif

/* Each type of image to a buffer, and back with 1 added. */
#define GET(name, type, at)                                                                        \
  kernel void get_##name(read_only type image, global uint4 *out) {                                \
    out[FLAT] = read_imageui(image, at);                                                           \
  }
#define PUT(name, type, at)                                                                        \
  kernel void put_##name(write_only type image, global const uint4 *in) {                          \
    write_imageui(image, at, in[FLAT] + 1);                                                        \
  }
#define BOTH(name, type, at) GET(name, type, at) PUT(name, type, at)

BOTH(1d, image1d_t, X)
BOTH(1d_buffer, image1d_buffer_t, X)
BOTH(1d_array, image1d_array_t, ((int2)(X, Y)))
BOTH(2d, image2d_t, ((int2)(X, Y)))
BOTH(2d_array, image2d_array_t, ((int4)(X, Y, Z, 0)))
GET(3d, image3d_t, ((int4)(X, Y, Z, 0)))
#ifdef cl_khr_3d_image_writes
PUT(3d, image3d_t, ((int4)(X, Y, Z, 0)))
#endif

kernel void paint(write_only image2d_t image, int kind, uint4 colour) {
  if (kind == 1)
    write_imagef(image, (int2)(X, Y), as_float4(colour));
  else if (kind == 2)
    write_imagei(image, (int2)(X, Y), as_int4(colour));
  else
    write_imageui(image, (int2)(X, Y), colour);
}

kernel void sample(read_only image2d_t image, sampler_t sampler, float x, global float *out) {
  *out = read_imagef(image, sampler, (float2)(x, 0.5f)).x;
}

kernel void bump(read_only image2d_t image, global uint4 *pixels) {
  pixels[FLAT] = read_imageui(image, (int2)(X, Y)) + 1;
}

kernel void bump_first(global uint4 *pixels, read_only image2d_t image) {
  pixels[FLAT] = read_imageui(image, (int2)(X, Y)) + 1;
}

kernel void paint_both(write_only image2d_t image, global uint4 *pixels) {
  write_imageui(image, (int2)(X, Y), 1);
  pixels[0] = 2;
}

kernel void churn(read_only image2d_t in, write_only image2d_t out, int rounds) {
  uint4 pixel = read_imageui(in, (int2)(X, Y));
  for (int i = 0; i < rounds; i++)
    pixel = pixel * pixel + 1;
  write_imageui(out, (int2)(X, Y), pixel);
}
