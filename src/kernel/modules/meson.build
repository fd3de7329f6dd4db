# embed_text.process('foo.kernel') gives foo.kernel.h, which defines `static const char foo_kernel[]`.
embed_text = generator(
  find_program('embed_text.sh'),
  arguments: ['@INPUT@'],
  output: '@PLAINNAME@.h',
  capture: true,
)

yoke_sources += embed_text.process(meson.project_source_root() / 'include/yoke/kernel.h')
