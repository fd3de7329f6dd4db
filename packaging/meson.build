# Written out, since Meson would otherwise require the packages whose headers the build used.
import('pkgconfig').generate(
  name: 'yoke',
  description: 'Device guards and checked kernel launches over CUDA, HIP and Level Zero',
  libraries: ['-L${libdir}', '-lyoke'],
  libraries_private: ['-pthread', '-ldl'],
)

# How an installed program finds the library, in any prefix. Meson leaves a folder absolute only
# when it is outside the prefix, and joining an absolute path drops what came before.
program_rpath = '$ORIGIN'
foreach folder : get_option('bindir').split('/')
  program_rpath = program_rpath / '..'
endforeach
if get_option('bindir').startswith('/')
  program_rpath = get_option('prefix')
endif
program_rpath = program_rpath / get_option('libdir')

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
