public_headers = include_directories('include')
install_headers('include/heddle.h')
install_headers(
  'include/heddle/check.h', 'include/heddle/dispatch.h', 'include/heddle/group_size.h',
  'include/heddle/image.h', 'include/heddle/inspect.h', 'include/heddle/resources.h',
  'include/heddle/tensors.h', 'include/heddle/tune.h', subdir: 'heddle')
subdir('lib')
subdir('cli')
subdir('icd')
