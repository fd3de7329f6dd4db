# Needs an NVIDIA GPU of sm_90 or later, so it is built wherever it can be and run by hand.
nvcc = find_program('nvcc', dirs: '/usr/local/cuda/bin', version: '>= 12.5', required: false)
if not nvcc.found()
  subdir_done()
endif
toolkit = fs.parent(fs.parent(nvcc.full_path()))
cudart = cc.find_library('cudart_static', dirs: toolkit / 'lib64', required: false)
if not cudart.found()
  subdir_done()
endif

hardware_kernels = custom_target(
  input: 'kernels.cu',
  output: 'kernels.o',
  command: [
    nvcc,
    ['-arch=sm_90', '-Xcompiler=-fPIC,-fno-exceptions,-fno-threadsafe-statics'],
    ['--expt-relaxed-constexpr', '-c', '@INPUT@', '-o', '@OUTPUT@'],
  ],
  depend_files: 'kernels.h',
)
executable(
  'yoke-against-cuda',
  'against_cuda.c',
  hardware_kernels,
  c_args: ['-isystem', toolkit / 'include'],
  include_directories: include_directories('..'),
  dependencies: [yoke_dep, cudart, threads, dl, cc.find_library('rt')],
)
