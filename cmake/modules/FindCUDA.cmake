# Answers include(FindCUDA).
_cuweld_leave_module_path()
set(_cuweld_package CUDA)
include("${_cuweld_scripts}/detail/answer.cmake")
