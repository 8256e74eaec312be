// Lets Ctrl-C, SIGTERM and SIGHUP wait until children are stopped and scratch files are gone.
#pragma once

#include "os/descriptor.h"

namespace cuweld::os {

// While one exists, such a signal is only noted. When the last one ends, the signal ends the process.
class InterruptScope {
 public:
  InterruptScope();
  InterruptScope(const InterruptScope& /*other*/) : InterruptScope() {}
  InterruptScope& operator=(const InterruptScope&) = default;
  ~InterruptScope();
};

// The noted signal, or 0.
int interrupted();
// Becomes readable once a signal is noted.
int interrupt_descriptor();

// Stops the commands that were given it, from any thread.
class Cancellation {
 public:
  Cancellation();
  void cancel() const;
  bool cancelled() const;
  int descriptor() const { return event_.number(); }

 private:
  Descriptor event_;
};

}  // namespace cuweld::os
