project('xxhash', version: '0.8.2', license: 'BSD-2-Clause')

# The header alone, for use with XXH_INLINE_ALL.
meson.override_dependency(
  'libxxhash',
  declare_dependency(include_directories: include_directories('.', is_system: true)),
)
