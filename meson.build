project(
  'yoke',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: [
    'c_std=c11',
    'cpp_std=c++17',
    'warning_level=3',
    'buildtype=debugoptimized',
    'default_library=both',
  ],
)

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-Wshadow', '-Wstrict-prototypes', '-Wvla', language: 'c')

threads = dependency('threads')
dl = dependency('dl')
libm = cc.find_library('m')

public_includes = include_directories('include')
private_includes = include_directories('.', 'src')

# Each folder adds to these.
yoke_sources = []
yoke_dependencies = [threads, dl]

subdir('include/yoke')
subdir('src')
subdir('backends')

libyoke = library(
  'yoke',
  yoke_sources,
  include_directories: [public_includes, private_includes],
  dependencies: yoke_dependencies,
  c_args: ['-fno-plt', '-fno-semantic-interposition', '-Wmissing-prototypes'],
  # Threads that used yoke run its destructors when they end, so dlclose must leave it mapped.
  link_args: ['-Wl,-z,nodelete', '-Wl,-Bsymbolic-functions'],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
)

yoke_dep = declare_dependency(link_with: libyoke, include_directories: public_includes)
meson.override_dependency('yoke', yoke_dep)
subdir('packaging')

example_runs = []

# A project that embeds yoke gets the library alone, unless it asks for more.
foreach option, folder : {
  'tool': 'tools',
  'examples': 'examples',
  'tests': 'tests',
  'benchmarks': 'benchmarks',
}
  if get_option(option).disable_auto_if(meson.is_subproject()).allowed()
    subdir(folder)
  endif
endforeach

summary('Backends', backend_names)
