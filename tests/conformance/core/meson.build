conformance_sources += files(
  '../../support/stress.c',
  'fixture.c',
  'devices.c',
  'guards.c',
  'streams.c',
  'events.c',
  'memory.c',
  'copies.c',
  'launches.c',
  'batches.c',
  'lifetimes.c',
  'threads.c',
  'programs.c',
)
conformance_sources += embed_text.process('core.kernel')

bad_input = files('bad_input.c', 'bad_input_planning.c')
conformance_sources += bad_input
test(
  'every exported function has a case of bad input',
  find_program('every_export_has_a_case.sh'),
  args: [files('../../packaging/exports.txt'), bad_input],
  suite: 'unit',
)
