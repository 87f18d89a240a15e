mbedcrypto = cc.find_library('mbedcrypto', has_headers: 'mbedtls/sha256.h')
stream_libraries = [nng, cc.find_library('mbedtls'), cc.find_library('mbedx509'), mbedcrypto]
stream = declare_dependency(
  link_with: static_library(
    'stream', 'stream.c', 'tls.c',
    c_args: strict, include_directories: root, link_with: wire_library,
    dependencies: stream_libraries, gnu_symbol_visibility: 'hidden'),
  dependencies: stream_libraries)
