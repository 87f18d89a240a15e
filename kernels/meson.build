bundled_kernels = files(
  'blur.cl', 'convolution.cl', 'histogram.cl', 'image_to_tensor.cl', 'mandelbrot.cl', 'matmul.cl',
  'reduction.cl', 'saxpy.cl', 'scan.cl', 'softmax.cl', 'tensor_to_image.cl', 'transpose.cl')
kernel_headers = files('include/heddle/gfx.h', 'include/heddle/tensor.h')

# The library holds them all. The installed copies are for people and editors to read.
bundle = [python, files('bundle.py'), '@OUTPUT@', '@INPUT@']
bundled_tables = [
  custom_target(input: bundled_kernels, output: 'kernels.inc', command: bundle),
  custom_target(input: kernel_headers, output: 'headers.inc', command: bundle)]
install_data(bundled_kernels, install_dir: get_option('datadir') / 'heddle/kernels')
install_data(kernel_headers, install_dir: get_option('datadir') / 'heddle/kernels/include/heddle')
