/* Fills an image with a tensor's first four channels, each times its `scale` plus its `bias`. One
 * channel gives grey; a missing blue is 0, and a missing alpha 1. The batch's N pictures lie one
 * below the other, and a nonzero `flip` turns each upside down. If the image is not W by N H
 * pixels, each pixel takes the nearest element.
 * Launch it with --items width,height of the image. */
#include <heddle/tensor.h>

kernel void tensor_to_image(HEDDLE_TENSOR(const float, tensor), write_only image2d_t image,
                            int flip, float4 scale, float4 bias) {
  heddle_tensor_shape shape = tensor_shape(tensor);
  ulong2 pixel = (ulong2)(get_global_id(0), get_global_id(1));
  ulong2 extent = convert_ulong2(get_image_dim(image));
  if (any(pixel >= extent))
    return;
  ulong2 nearest = (2 * pixel + 1) * (ulong2)(shape.w, shape.n * shape.h) / (2 * extent);
  ulong row = nearest.y % shape.h;
  global const float *channels =
      &tensor_at(tensor, nearest.y / shape.h, flip ? shape.h - 1 - row : row, nearest.x, 0);

  float4 colour = (float4)((float3)(channels[0] * scale.x + bias.x), 1.0f);
  if (shape.c > 1)
    colour.yz = (float2)(channels[1] * scale.y + bias.y, 0.0f);
  if (shape.c > 2)
    colour.z = channels[2] * scale.z + bias.z;
  if (shape.c > 3)
    colour.w = channels[3] * scale.w + bias.w;
  write_imagef(image, convert_int2(pixel), colour);
}
