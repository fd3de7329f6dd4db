yoke_sources += files('defines.c', 'launch.c', 'plan.c', 'vector.c')
