// Serves one launcher, and then sends its uploads. It may leave threads hung on a server, so it is never destroyed.
#pragma once

#include <condition_variable>

#include "os/channel.h"
#include "remote/farm.h"
#include "remote/uploads.h"
#include "store/remote_uploads.h"

namespace cuweld::remote {

class Session {
 public:
  Session(const os::Channel& channel, const store::Greeting& greeting);
  void run();

 private:
  void handle(store::Ask ask, const store::Envelope& question);
  void answer(uint64_t number, const store::Server& server, const Result<std::string>& result);
  [[noreturn]] void serve_lookups();
  Result<Entries> look_up(const store::Lookup& lookup);
  void start_execution(uint64_t number, const std::string& body);
  Result<std::string> check_cache(Transfer& transfer);
  void upload();

  const os::Channel& channel_;
  store::RemoteSettings settings_;
  Path state_folder_;
  std::shared_ptr<Cache> cache_;
  Farm farm_;
  Uploads uploads_;
  std::optional<store::UploadInProgress> upload_in_progress_;
  std::map<uint64_t, Transfer> executions_;

  std::mutex answering_;
  std::mutex using_cache_;
  std::optional<Error> cache_fault_;  // After one, a hung thread may still be using the cache.
  std::mutex queueing_;
  std::condition_variable queued_;
  std::map<uint64_t, store::Lookup> lookups_;
};

}  // namespace cuweld::remote
