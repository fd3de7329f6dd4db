project('jansson', 'c', version: '2.14.1', license: 'MIT')

configure_file(
  input: 'src/jansson_config.h.in',
  output: 'jansson_config.h',
  configuration: {
    'json_inline': 'inline',
    'json_have_long_long': 1,
    'json_have_atomic_builtins': 1,
    'json_have_sync_builtins': 1,
    'var': 'var', # in a comment
  },
)

# What gcc, clang and every Linux C library have.
features = {'USE_URANDOM': 1, 'DTOA_ENABLED': 1}
foreach feature : [
  'ATOMIC_BUILTINS',
  'CLOSE',
  'ENDIAN_H',
  'FCNTL_H',
  'OPEN',
  'READ',
  'STDINT_H',
  'UNISTD_H',
]
  features += {'HAVE_' + feature: 1}
endforeach
configure_file(output: 'jansson_private_config.h', configuration: features)

includes = include_directories('.', 'src', is_system: true)
jansson = static_library(
  'jansson',
  'src/dtoa.c',
  'src/dump.c',
  'src/error.c',
  'src/hashtable.c',
  'src/hashtable_seed.c',
  'src/load.c',
  'src/memory.c',
  'src/pack_unpack.c',
  'src/strbuffer.c',
  'src/strconv.c',
  'src/utf.c',
  'src/value.c',
  'src/version.c',
  c_args: '-DHAVE_CONFIG_H',
  include_directories: includes,
  override_options: ['c_std=gnu11', 'warning_level=0', 'werror=false'],
)
meson.override_dependency(
  'jansson',
  declare_dependency(link_with: jansson, include_directories: includes),
)
