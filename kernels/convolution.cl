/* Convolves a row-major picture with a row-major filter, as if zeros surrounded the picture. The
 * result has the picture's size. The filter is mirrored, as the definition has it, about its
 * element ((filter_width - 1) / 2, (filter_height - 1) / 2).
 * Launch it with --items width,height. */
kernel void convolution(int width, int height, int filter_width, int filter_height,
                        global const float *picture, constant float *filter, global float *result) {
  int x = get_global_id(0);
  int y = get_global_id(1);
  if (x >= width || y >= height)
    return;

  /* The filter's first element meets this pixel. The loops leave out what misses the picture. */
  int right = x + (filter_width - 1) / 2;
  int bottom = y + (filter_height - 1) / 2;
  int2 first = max((int2)(right - width + 1, bottom - height + 1), (int2)(0));
  int2 end = min((int2)(right + 1, bottom + 1), (int2)(filter_width, filter_height));
  float sum = 0.0f;
  for (int j = first.y; j < end.y; j++) {
    global const float *row = picture + (size_t)(bottom - j) * width;
    for (int i = first.x; i < end.x; i++)
      sum += filter[j * filter_width + i] * row[right - i];
  }
  result[(size_t)y * width + x] = sum;
}
