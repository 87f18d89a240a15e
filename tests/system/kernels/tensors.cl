#include <heddle/gfx.h>
#include <heddle/tensor.h>

float plus_first(HEDDLE_TENSOR(const float, t), float v) {
  return tensor_flat(t, 0) + v; /* @helper */
}

/* y = 2 x + x's first element. Launch it with --items W,H,N. */
kernel void affine(HEDDLE_TENSOR(const float, x), HEDDLE_TENSOR(float, y)) {
  size_t w = get_global_id(0), h = get_global_id(1), n = get_global_id(2);
  if (w >= tensor_shape(y).w || h >= tensor_shape(y).h || n >= tensor_shape(y).n)
    return;
  for (uint c = 0; c < tensor_shape(y).c; c++)
    tensor_at(y, n, h, w, c) = plus_first(tensor_pass(x), 2 * tensor_at(x, n, h, w, c)); // @store
}

kernel void measure(HEDDLE_TENSOR(const float, x), global ulong *out) {
  heddle_tensor_shape shape = tensor_shape(x);
  vstore4((ulong4)(shape.n, shape.h, shape.w, shape.c), 0, out);
  vstore2((ulong2)(shape.offset, tensor_length(x)), 2, out);
}

kernel void count_up(HEDDLE_TENSOR(short2, x)) {
  tensor_flat(x, get_global_id(0)) = (short2)(get_global_id(0), -1);
}

/* Launch these two with --global W,H,N. */
kernel void from_image(HEDDLE_IMAGE_TENSOR(read_only, x), HEDDLE_TENSOR(float, y)) {
  size_t w = get_global_id(0), h = get_global_id(1), n = get_global_id(2);
  for (uint c = 0; c < tensor_shape(x).c; c++)
    tensor_at(y, n, h, w, c) = tensor_read(x, n, h, w, c);
}

kernel void to_image(HEDDLE_IMAGE_TENSOR(write_only, y)) {
  size_t w = get_global_id(0), h = get_global_id(1), n = get_global_id(2);
  for (uint c = 0; c < tensor_shape(y).c; c += 4)
    write_imagef(y, tensor_pixel(y, n, h, w, c), (float4)(n, h, w, c));
}

/* For each thread and dimension: the group count, group id, local size and local id. */
kernel void coordinates(global int4 *out) {
  size_t thread = (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) +
                  get_global_id(0);
  for (int d = 0; d < 3; d++)
    out[3 * thread + d] = (int4)(_gfx_gpgpu_group_count(d), _gfx_gpgpu_group_id(d),
                                 _gfx_gpgpu_local_size(d), _gfx_gpgpu_local_id(d));
}
