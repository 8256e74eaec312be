// clang's CUDA wrapper always includes this header of cuRAND, which a toolkit from conda or wheels may lack.
// This folder is searched last, so an installed cuRAND wins.
