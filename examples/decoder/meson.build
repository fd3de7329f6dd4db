decoder_sources = [files('main.c', 'model.c', 'weights.c'), embed_text.process('decoder.kernel')]
example_runs += {
  'name': 'decoder',
  'program': executable('decoder', decoder_sources, dependencies: yoke_dep),
  'args': ['--layers=2', '--heads=3', '--width=36', '--vocabulary=301', '--tokens=12', '5', '300'],
}
