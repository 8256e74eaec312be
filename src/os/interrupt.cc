#include "os/interrupt.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <atomic>
#include <csignal>

namespace cuweld::os {
namespace {

std::atomic<int> open_scopes = 0;
std::atomic<int> noted_signal = 0;
std::atomic<int> signal_event = -1;

void die_of(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void note_signal(int signal) {
  noted_signal = signal;
  ::eventfd_write(signal_event, 1);
  if (open_scopes == 0) die_of(signal);
}

bool install_handlers() {
  signal_event = ::eventfd(0, EFD_CLOEXEC);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // A signal that the parent ignores (nohup) stays ignored.
    if (std::signal(signal, note_signal) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  return true;
}

}  // namespace

InterruptScope::InterruptScope() {
  [[maybe_unused]] static const bool installed = install_handlers();
  ++open_scopes;
}

InterruptScope::~InterruptScope() {
  if (--open_scopes == 0 && noted_signal != 0) die_of(noted_signal);
}

int interrupted() { return noted_signal; }

int interrupt_descriptor() { return signal_event; }

Cancellation::Cancellation() : event_(::eventfd(0, EFD_CLOEXEC)) {}

void Cancellation::cancel() const { ::eventfd_write(event_.number(), 1); }

bool Cancellation::cancelled() const {
  pollfd event{.fd = event_.number(), .events = POLLIN, .revents = 0};
  return ::poll(&event, 1, 0) > 0;
}

}  // namespace cuweld::os
