yoke_sources += files('rules.c')
subdir('modules')
