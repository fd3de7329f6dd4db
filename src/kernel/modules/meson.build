# embed_text.process('foo.kernel') gives foo.kernel.h, which defines `static const char foo_kernel[]`.
embed_text = generator(
  find_program('embed_text.sh'),
  arguments: ['@INPUT@'],
  output: '@PLAINNAME@.h',
  capture: true,
)

yoke_sources += embed_text.process(meson.project_source_root() / 'include/yoke/kernel.h')
yoke_sources += files(
  'buffer.c',
  'cache.c',
  'code.c',
  'compile.c',
  'hash.c',
  'headers.c',
  'module.c',
  'options.c',
  'records.c',
  'scan.c',
  'source.c',
  'stamp.c',
  'store.c',
)
xxhash = dependency('libxxhash').partial_dependency(includes: true, compile_args: true)
yoke_dependencies += xxhash
