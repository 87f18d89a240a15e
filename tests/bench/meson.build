# The benchmark finds these beside itself, so a build directory can be measured on another machine.
fs.copyfile('bench.cl')
fs.copyfile('long_kernel.cl.in')
foreach name : ['blur', 'convolution', 'histogram', 'mandelbrot', 'matmul', 'reduction', 'saxpy',
                'scan', 'softmax', 'transpose']
  fs.copyfile('../../kernels' / name + '.cl')
endforeach

native = static_library('native', 'native.c', 'fatal.c', dependencies: opencl)
executable('plain-saxpy', 'plain_saxpy.c', link_with: native, dependencies: opencl)
executable(
  'heddle-bench',
  'main.c', 'client.c', 'echo.c', 'measure.c', 'report.c',
  'row_launches.c', 'row_memory.c', 'row_start.c', 'row_transfers.c',
  'bundled.c', 'child.c', 'extra_daemon.c', 'long_job.c', 'pocld.c',
  'row_auto.c', 'row_batches.c', 'row_cancel.c', 'row_clients.c', 'row_neighbour.c',
  'row_partitions.c', 'row_remote.c',
  'row_first_build.c', 'row_local.c',
  'plain_job.c', 'stops.c', 'workloads.c', 'row_lowering.c', 'row_matmul.c',
  'compiler_growth.c',
  'baselines.c', 'row_check.c', 'row_resumable.c', 'row_stopped.c',
  link_with: native,
  dependencies: [support, heddle_dep, common, compiler_messages, opencl, nng, threads, libm])
