/* Fills a tensor with the first C of an image's red, green, blue and alpha, each times its `scale`
 * plus its `bias`. Channels past the fourth are left alone. The image holds the batch's N pictures
 * one below the other, and a nonzero `flip` turns each upside down. If the image is not W by N H
 * pixels, each element takes the nearest.
 * Launch it with --items W,N*H. */
#include <heddle/tensor.h>

kernel void image_to_tensor(read_only image2d_t image, HEDDLE_TENSOR(float, tensor), int flip,
                            float4 scale, float4 bias) {
  heddle_tensor_shape shape = tensor_shape(tensor);
  ulong2 place = (ulong2)(get_global_id(0), get_global_id(1));
  ulong2 extent = (ulong2)(shape.w, shape.n * shape.h);
  if (any(place >= extent))
    return;
  ulong2 nearest = (2 * place + 1) * convert_ulong2(get_image_dim(image)) / (2 * extent);
  float4 colour = read_imagef(image, convert_int2(nearest)) * scale + bias;

  ulong row = place.y % shape.h;
  global float *channels =
      &tensor_at(tensor, place.y / shape.h, flip ? shape.h - 1 - row : row, place.x, 0);
  float values[4] = {colour.x, colour.y, colour.z, colour.w};
  for (uint c = 0; c < 4 && c < shape.c; c++)
    channels[c] = values[c];
}
