public_headers = include_directories('include')
install_headers('include/heddle.h')
subdir('lib')
subdir('cli')
