project('app', 'cpp', 'cuda')

executable('app', '../sources/main.cpp', '../sources/apply.cu', '../sources/gain.cu',
  cuda_args: '-rdc=true', link_language: 'cuda')
