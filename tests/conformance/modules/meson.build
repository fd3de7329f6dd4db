conformance_sources += files('compiling.c', 'foreign_code.c', 'images.c')
conformance_sources += embed_text.process('put.ptx', 'put_templates.cu', 'put_value.kernel')

put_in_program = configuration_data({'PUT_IN_PROGRAM': '""'})
nvcc = find_program('nvcc', dirs: '/usr/local/cuda/bin', version: '>= 12.0', required: false)
if nvcc.found()
  # Opened only on a real GPU. Meson would link a file whose name ends in .so.
  nvcc_program = custom_target(
    input: 'put_in_program.cu',
    output: 'put_in_program.plugin',
    command: [
      [nvcc, '-std=c++17', '-allow-unsupported-compiler', '-arch=sm_80', '-shared', '-Xcompiler=-fPIC'],
      ['-I', meson.project_source_root() / 'include', '-MD', '-MF', '@DEPFILE@'],
      ['@INPUT@', '-o', '@OUTPUT@'],
    ],
    depfile: 'put_in_program.d',
  )
  conformance_sources += nvcc_program
  put_in_program.set_quoted('PUT_IN_PROGRAM', nvcc_program.full_path())
endif
conformance_sources += configure_file(output: 'put_in_program.h', configuration: put_in_program)

example_runs += {
  'name': 'warm start',
  'program': executable(
    'warm-start',
    'warm_start.c',
    embed_text.process('put_value.kernel'),
    dependencies: test_dep,
  ),
  'args': [],
}
