install_data('mandelbrot.cl', 'matmul.cl', 'saxpy.cl',
             install_dir: get_option('datadir') / 'heddle/kernels')
