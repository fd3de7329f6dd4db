# In the order that `auto` tries them. A backend's folder defines `const yoke_backend
# yk_<name>_backend`, adds its files to yoke_sources, and adds its name to backend_names.
backend_names = []
foreach name : ['cuda', 'hip', 'level_zero', 'cpu']
  if get_option(name).allowed()
    subdir(name)
  endif
endforeach
if 'cuda' in backend_names or 'hip' in backend_names
  subdir('cuda_like')
endif

entries = ''
foreach name : backend_names
  entries += ' X(@0@)'.format(name)
endforeach
configure_file(output: 'list.h', configuration: {'YK_BUILT_IN_BACKENDS(X)': entries})
yoke_sources += files('built_in.c')
