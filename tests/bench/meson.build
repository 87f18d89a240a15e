# The benchmark finds these beside itself, so a build directory can be measured on another machine.
fs.copyfile('bench.cl')
fs.copyfile('../../kernels/saxpy.cl')

native = static_library('native', 'native.c', 'fatal.c', dependencies: opencl)
executable('plain-saxpy', 'plain_saxpy.c', link_with: native, dependencies: opencl)
executable(
  'heddle-bench',
  'main.c', 'client.c', 'echo.c', 'measure.c', 'report.c',
  'row_launches.c', 'row_memory.c', 'row_start.c', 'row_transfers.c',
  link_with: native, dependencies: [support, heddle_dep, opencl, nng, threads])
