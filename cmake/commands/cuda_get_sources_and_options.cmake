# cuda_get_sources_and_options(<sources> <keywords> <options> <argument>...)
#
# Splits the arguments of a legacy command into three variables.
function(cuda_get_sources_and_options _cuweld_to_sources _cuweld_to_keywords _cuweld_to_options)
  _cuweld_split_arguments("${ARGN}")
  set(${_cuweld_to_sources} "${_cuweld_sources}" PARENT_SCOPE)
  set(${_cuweld_to_keywords} "${_cuweld_keywords}" PARENT_SCOPE)
  set(${_cuweld_to_options} "${_cuweld_options}" PARENT_SCOPE)
endfunction()
