# Written out, since Meson would otherwise require the packages whose headers the build used.
import('pkgconfig').generate(
  name: 'yoke',
  description: 'Device guards and checked kernel launches over CUDA, HIP and Level Zero',
  libraries: ['-L${libdir}', '-lyoke'],
  libraries_private: ['-pthread', '-ldl'],
)

cmake_values = {
  'version': meson.project_version(),
  'major': version_parts[0],
  'pointer_bytes': cc.sizeof('void *'),
  'libdir': get_option('prefix') / get_option('libdir'),
  'includedir': get_option('prefix') / get_option('includedir'),
}
foreach file : ['yoke-config.cmake', 'yoke-config-version.cmake']
  configure_file(
    input: file + '.in',
    output: file,
    format: 'cmake@',
    configuration: cmake_values,
    install_dir: get_option('libdir') / 'cmake/yoke',
  )
endforeach
