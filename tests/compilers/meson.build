dialect_dir = meson.project_source_root() / 'tests/conformance/dialect'
dialect_includes = [
  '-I' + dialect_dir,
  '-I' + meson.project_source_root() / 'include',
  '-I' + meson.project_build_root() / 'include',
]
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: false)
clang = find_program('clang-15', required: false)
has_hip = fs.is_dir(vendor_dir / 'hip/include/hip')
has_intel = true
foreach name : ['ocloc', 'spirv-val', 'spirv-dis']
  has_intel = has_intel and find_program(name, required: false).found()
endforeach

# Each is a test, or a skip that names what is missing.
compiler_runs = []

if is_variable('yoke_tool')
  foreach vendor : [
    ['cuda', 'NVRTC', 'sm_80,sm_90', fs.is_dir(vendor_dir / 'cuda/lib')],
    ['hip', 'hipRTC', 'gfx90a,gfx942,gfx1100', has_hip],
    ['level_zero', 'ocloc', 'spirv', has_intel],
  ]
    if vendor[0] in backend_names
      compiler_runs += {
        'name': 'kernels compile with ' + vendor[1],
        'possible': vendor[3],
        'program': find_program('compile_kernels.sh'),
        'args': [yoke_tool, meson.project_source_root(), vendor[2]],
        'env': {'LD_LIBRARY_PATH': vendor_dir / vendor[0] / 'lib'},
      }
      compiler_runs += {
        'name': 'a wrong scratch is refused by ' + vendor[1],
        'possible': vendor[3],
        'program': find_program('wrong_scratch.sh'),
        'args': [yoke_tool, vendor[2].split(',')[0]],
        'env': {'LD_LIBRARY_PATH': vendor_dir / vendor[0] / 'lib'},
      }
    endif
  endforeach
  if 'cpu' in backend_names
    compiler_runs += {
      'name': 'a wrong scratch is refused by PoCL',
      'possible': true,
      'program': find_program('wrong_scratch.sh'),
      'args': [yoke_tool, 'cpu'],
      'env': common_env,
    }
  endif
endif

together = dialect_includes + ['-std=c++17', '-c', files('together.cu'), '-o']
compiler_runs += {
  'name': 'nvcc includes the dialect',
  'possible': nvcc.found(),
  'program': nvcc,
  'args': ['-arch=sm_90', '-Werror=all-warnings', together, meson.current_build_dir() / 'cuda.o'],
}
compiler_runs += {
  'name': 'a HIP clang includes the dialect',
  'possible': clang.found() and has_hip,
  'program': clang,
  'args': [
    ['-xhip', '--offload-arch=gfx90a', '-nogpulib', '-nogpuinc', '-D__HIP_PLATFORM_AMD__'],
    # What clang adds by itself in a full ROCm, and a built-in function that it gained later.
    ['-isystem', vendor_dir / 'hip/include', '-iwithprefix', 'include/cuda_wrappers'],
    ['-include', '__clang_hip_runtime_wrapper.h', '-D__builtin_amdgcn_ballot_w64(vote)=(vote)'],
    ['-fsyntax-only', '-Wall', '-Werror', together, meson.current_build_dir() / 'hip.o'],
  ],
}

sub_group_sizes = clang
if clang.found()
  intel_code_for_host = custom_target(
    input: dialect_dir / 'dialect_sub_groups.kernel',
    output: 'sub_groups.o',
    depfile: 'sub_groups.d',
    command: [
      [clang, '-xcl', '-cl-std=CL2.0', '-D__SPIR__', '-O1', '-fPIC', dialect_includes],
      ['-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
    ],
  )
  sub_group_sizes = executable(
    'sub-group-sizes',
    ['sub_group_sizes.c', intel_code_for_host, dialect_dir / 'lane_checks.c'],
    dependencies: test_dep,
  )
endif
compiler_runs += {'name': 'sub-group sizes', 'possible': clang.found(), 'program': sub_group_sizes}

foreach run : compiler_runs
  if run['possible']
    test(
      run['name'],
      run['program'],
      args: run.get('args', []),
      env: run.get('env', {}),
      suite: 'compilers',
      timeout: 600,
    )
  else
    skip = ['-c', 'echo "the compiler is missing"; exit 77']
    test(run['name'], find_program('sh'), args: skip, suite: 'compilers')
  endif
endforeach
