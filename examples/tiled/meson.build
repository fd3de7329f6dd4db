example_runs += {
  'name': 'tiled',
  'program': executable(
    'tiled',
    'tiled.c',
    embed_text.process('product.kernel', 'scale.kernel'),
    dependencies: yoke_dep,
  ),
  'args': [],
}
