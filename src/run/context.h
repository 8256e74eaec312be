// What every part of one compile reads.
#pragma once

#include "plan/call.h"
#include "plan/roots.h"
#include "run/compile.h"
#include "run/file_digests.h"
#include "store/store.h"

namespace cuweld::run {

struct Context {
  const Request& request;
  const plan::Call& call;
  const plan::Roots& roots;
  store::Store& store;
  FileDigests& digests;
  std::string source_name;  // Relative to the checkout where they can be.
  std::string output_name;
  Words variables;  // NAME=VALUE for each that a compiler reads.
  bool fast = false;
};

}  // namespace cuweld::run
