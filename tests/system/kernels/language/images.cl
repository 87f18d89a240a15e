/* Images and samplers, as arguments, as constants and through helpers.
 * Launch: --global 6,4 --local 3,2 colours=@colours.npy heights=@heights.npy
 *         given=sampler:linear,clamp painted=image:6x4:rgba8 measured=image:6x4:rgba32f
 *         volume=image:4x3x2:rgba8ui:random:2x3x4 layers=image:4x3x2:r32i:random:2x3x4
 *         strip=image:8:r32f:random:8 stamped=image:6x2x2:rgba16i counted=image:24:r32ui */
#include "slots.h"

constant sampler_t bordered = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
constant sampler_t tiled = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;

float4 sample(read_only image2d_t image, sampler_t sampler, float2 at) {
  return read_imagef(image, sampler, at);
}

void paint(write_only image2d_t image, int2 at, float4 colour) {
  write_imagef(image, at, colour);
}

kernel void images(global const uint *in, global slot *out, read_only image2d_t colours,
                   read_only image2d_t heights, sampler_t given, write_only image2d_t painted,
                   write_only image2d_t measured, read_only image3d_t volume,
                   read_only image2d_array_t layers, read_only image1d_t strip,
                   write_only image2d_array_t stamped, write_only image1d_t counted) {
  BEGIN;
  const sampler_t mirrored =
      CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_NEAREST;
  int2 pixel = (int2)(get_global_id(0), get_global_id(1));
  float2 at = (float2)(SMALL(0), SMALL(1)) * 0x1p-6f + 0x1p-8f;
  SLOT(float4) = read_imagef(colours, pixel);
  SLOT(float4) = read_imagef(colours, bordered, pixel * 2 - 2);
  SLOT(float4) = sample(colours, tiled, at);
  SLOT(float4) = sample(heights, mirrored, at);
  ROUGH(float4) = sample(heights, given, at + 2);
  ROUGH(float4) = sample(colours, given, at + 2);
  SLOT(int4) = (int4)(get_image_width(colours), get_image_height(heights), get_image_dim(painted));
  SLOT(int4) = (int4)(get_image_channel_order(colours), get_image_channel_data_type(colours),
                      get_image_channel_order(heights), get_image_channel_data_type(measured));
  float4 sum = 0;
  for (int i = 0; i <= pixel.x; i++)
    sum += read_imagef(heights, bordered, (int2)(i, pixel.y));
  paint(painted, pixel, read_imagef(colours, pixel).zyxw);
  paint(measured, pixel, sum);

  int4 voxel = (int4)(in[2] % 4, in[3] % 3, in[4] % 2, 0);
  SLOT(uint4) = read_imageui(volume, bordered, voxel);
  SLOT(int4) = read_imagei(layers, voxel);
  SLOT(float4) = read_imagef(strip, tiled, at.x);
  SLOT(int8) = (int8)(get_image_dim(volume), get_image_depth(volume), get_image_width(strip),
                      get_image_dim(layers));
  SLOT(ulong) = get_image_array_size(layers);
  write_imagei(stamped, (int4)(pixel.x, pixel.y % 2, pixel.y / 2, 0), voxel - SMALL(5));
  write_imageui(counted, (int)thread, (uint4)(in[6]));
}
