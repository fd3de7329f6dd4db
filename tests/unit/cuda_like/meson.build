if 'cuda' not in backend_names or 'hip' not in backend_names
  subdir_done()
endif

test('kernel symbols', executable('kernel-symbols', 'symbols.c', dependencies: internal_test_dep))

test(
  'no NVRTC or hipRTC',
  executable('no-compilers', 'no_compilers.c', dependencies: internal_test_dep),
  env: {'LD_LIBRARY_PATH': meson.current_build_dir()},
  depends: [
    shared_library('nvrtc', 'hollow.c', soversion: 13),
    shared_library('hiprtc', 'hollow.c', soversion: 7),
  ],
)

cuda_root = vendor_dir / 'cuda'
rocm_root = vendor_dir / 'hip'
if not (fs.is_dir(cuda_root / 'lib') and fs.is_dir(rocm_root / 'lib'))
  warning('skipped: the tests that need the real NVRTC, hipRTC and HIP runtime')
  subdir_done()
endif
toolkits = {'CUDA_HOME': cuda_root, 'ROCM_PATH': rocm_root}

test(
  'NVRTC and hipRTC',
  executable('vendor-compilers', 'compilers.c', dependencies: internal_test_dep),
  args: meson.project_source_root() / 'include/yoke/kernel.h',
  env: toolkits,
  timeout: 120,
)
test(
  'hip with the real runtime and no GPU',
  executable('real-hip', 'real_hip.c', dependencies: internal_test_dep),
  env: toolkits + {
    'YOKE_BACKEND': 'hip',
    'HIP_VISIBLE_DEVICES': '-1',
    # The runtime needs its own libstdc++, and a sanitizer would load the system's first.
    'LD_LIBRARY_PATH': vendor_dir / 'hip/lib',
  },
  suite: 'hip',
)

nvcc = find_program('nvcc', dirs: [cuda_root / 'bin', '/usr/local/cuda/bin'], required: false)
if nvcc.found()
  fat = [
    '-fatbin',
    '-gencode=arch=compute_80,code=sm_80',
    '-gencode=arch=compute_90a,code=sm_90a',
    '-gencode=arch=compute_86,code=compute_86',
  ]
  nvcc_images = []
  foreach image : [
    ['sample.ptx', '-ptx', '-arch=compute_80'],
    ['sample.cubin', '-cubin', '-arch=sm_80'],
    ['sample.fatbin', fat, '-no-compress'],
    ['compressed.fatbin', fat, '-Xfatbin=-compress-all'],
  ]
    nvcc_images += custom_target(
      input: 'sample.cu',
      output: image[0],
      command: [nvcc, image[1], image[2], '@INPUT@', '-o', '@OUTPUT@'],
    )
  endforeach
  blocks_cubin = custom_target(
    input: 'blocks.ptx',
    output: 'blocks.cubin',
    command: [nvcc, '-cubin', '-arch=sm_90', '@INPUT@', '-o', '@OUTPUT@'],
  )
  test(
    'CUDA and HIP images',
    executable('vendor-images', 'images.c', dependencies: internal_test_dep),
    args: [files('sample.cu'), nvcc_images, files('blocks.ptx'), blocks_cubin],
    env: toolkits,
    timeout: 120,
  )
else
  warning('skipped: the tests of the image readers, which need nvcc')
endif

# Where a face is missing, its own folder reports the skip.
if not (is_variable('cuda_face') and is_variable('hip_7_face'))
  subdir_done()
endif

cuda_run = sim_env + {'YOKE_BACKEND': 'cuda', 'LD_LIBRARY_PATH': fs.parent(cuda_face.full_path())}
hip_6_run = sim_env + {'YOKE_BACKEND': 'hip', 'LD_LIBRARY_PATH': ':'.join(hip_6_folders)}
hip_7_run = hip_6_run + {'LD_LIBRARY_PATH': ':'.join(hip_7_folders)}
both_faces = [cuda_face, nvrtc_front, hip_6_face, hip_7_face, hiprtc_front]

host_tests = {}
foreach backend : ['cuda', 'hip']
  host_tests += {
    backend: executable(
      backend + '-host',
      'host.c',
      c_args: '-DDRIVER_HEADER="backends/@0@/driver.h"'.format(backend),
      dependencies: [internal_test_dep, sim_dep],
    ),
  }
endforeach
foreach driver, env : {
  'CUDA 13': cuda_run,
  'CUDA 12.0': cuda_run + {'YOKE_SIM_NVIDIA': 'version=12000'},
  'ROCm 7': hip_7_run,
  'ROCm 6': hip_6_run,
}
  backend = env['YOKE_BACKEND']
  test(
    '@0@ beside a host, on @1@'.format(backend, driver),
    host_tests[backend],
    env: env,
    depends: both_faces,
    suite: backend,
    timeout: 120,
  )
endforeach
