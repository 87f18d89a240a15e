# Beside the test programs, so that a build directory can be tested wherever it is moved.
fs.copyfile('dispatch.cl')
fs.copyfile('images.cl')
fs.copyfile('inspect.cl')
fs.copyfile('library.cl')
fs.copyfile('split.cl')
fs.copyfile('split_ids.h')
fs.copyfile('tensors.cl')
fs.copyfile('tune.cl')
