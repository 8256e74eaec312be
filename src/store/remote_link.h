// The launcher's line to cuweld-remote, the program that holds all network code. Threads may share it.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "os/channel.h"
#include "os/interrupt.h"
#include "store/remote_messages.h"

namespace cuweld::store {

// It may be missing: building it needs libraries that cuweld itself does not.
Path remote_program();

class RemoteLink {
 public:
  explicit RemoteLink(const Greeting& greeting);
  RemoteLink(const RemoteLink&) = delete;
  RemoteLink& operator=(const RemoteLink&) = delete;
  // Hanging up starts the uploads.
  ~RemoteLink();

  void tell(Ask ask, std::string body, uint64_t number = 0);
  // Waits for the answer. The error is empty after a cancellation or Ctrl-C.
  Result<std::string> ask(Ask ask, std::string body, const os::Cancellation* cancellation = nullptr);

 private:
  void receive_answers();

  Result<os::Channel> channel_;
  std::mutex sending_;
  std::mutex mutex_;
  std::condition_variable answered_;
  std::map<uint64_t, Envelope> answers_;
  uint64_t last_number_ = 0;
  bool has_ended_ = false;
  std::thread receiver_;
};

}  // namespace cuweld::store
