// The engine's front door: one compiler command in, and what that compiler would have done out.
#pragma once

#include <cstdint>
#include <string>

#include "base/format.h"
#include "base/text.h"
#include "run/record.h"

namespace cuweld::run {

enum class Compiler : uint8_t { nvcc, clang };

// Ties a repaired command to the failure that called for the repair. A machine that finds both in the cache runs
// neither.
struct Retry {
  enum class Mode : uint8_t {
    none,
    notes_failure,
    may_recall,  // A noted failure of this command and source stands for the compile, although a header may differ.
    recalled,    // So that failure is only likely, and nothing may be compiled on its word: a miss fails at once.
  };
  Mode mode = Mode::none;
  std::string failed_command;
};

// Relative paths count from the current directory, as they do for the compiler.
struct Request {
  Compiler kind = Compiler::nvcc;
  Path compiler;               // The real one, never a link to cuweld.
  Words words;                 // Without the compiler. Any command will do: what cannot be cached runs as asked.
  Path base_directory;         // The checkout's root; empty to look for it.
  Path build_directory;        // The `cuweld build` folder, where the record goes; empty for none.
  bool wants_figures = false;  // Fill in record.ptxas_report, without adding to the diagnostics.
  bool fast = false;           // As CUWELD_FAST=1.
  bool attached = false;       // A bypassed command shares our streams, and out and err stay empty.
  Retry retry;
};

// Nothing has been printed: the caller may repair the command and try again.
struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
  CompileRecord record;
  Retry retry;  // After a failure, for the repaired request.
};

Outcome compile(const Request& request);

}  // namespace cuweld::run
