# cuda_find_library_local_first(<variable> <names> <help>)
#
# find_library, looking in the toolkit first. The two commands below are its other names.
function(cuda_find_library_local_first _cuweld_variable _cuweld_names _cuweld_help)
  _cuweld_find_library(${_cuweld_variable} "${_cuweld_names}" "${_cuweld_help}")
endfunction()

function(find_library_local_first _cuweld_variable _cuweld_names _cuweld_help)
  _cuweld_find_library(${_cuweld_variable} "${_cuweld_names}" "${_cuweld_help}")
endfunction()

function(cuda_find_library_local_first_with_path_ext _cuweld_variable _cuweld_names _cuweld_help _cuweld_folder)
  find_library(${_cuweld_variable} NAMES ${_cuweld_names} DOC "${_cuweld_help}" NO_DEFAULT_PATH
    PATHS "${CUDA_TOOLKIT_TARGET_DIR}/${_cuweld_folder}lib64" "${CUDA_TOOLKIT_TARGET_DIR}/${_cuweld_folder}lib")
  _cuweld_find_library(${_cuweld_variable} "${_cuweld_names}" "${_cuweld_help}")
endfunction()
