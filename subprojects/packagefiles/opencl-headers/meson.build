project('opencl-headers', version: '2024.10.24', license: 'Apache-2.0')

meson.override_dependency(
  'OpenCL-Headers',
  declare_dependency(include_directories: include_directories('.', is_system: true)),
)
