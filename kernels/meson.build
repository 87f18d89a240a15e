install_data('blur.cl', 'convolution.cl', 'histogram.cl', 'mandelbrot.cl', 'matmul.cl',
             'reduction.cl', 'saxpy.cl', 'scan.cl', 'softmax.cl', 'transpose.cl',
             install_dir: get_option('datadir') / 'heddle/kernels')
