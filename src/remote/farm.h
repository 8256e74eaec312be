// Runs actions on a server of the Remote Execution API. Threads may share it.
#pragma once

#include "remote/blob_store.h"

namespace cuweld::remote {

class Farm {
 public:
  // The compiles of a machine take turns at uploading compilers, by a lock in `state_folder`.
  Farm(const store::RemoteSettings& settings, Path state_folder)
      : blobs_(settings.executor), settings_(settings), state_folder_(std::move(state_folder)) {}

  Result<Capabilities> capabilities(Transfer& transfer);
  // It has no time limit: the launcher cancels it once a local core has been quicker.
  Result<store::FarmResult> execute(const store::FarmAction& action, Transfer& transfer);
  // A compiler that is half sent is worth finishing, even if its step has been cancelled.
  void finish_sending_tools() { const std::scoped_lock lock(sending_tools_); }

 private:
  Result<> send_tools(const store::FarmAction& action);
  Result<> send_inputs(const store::FarmAction& action, const Blobs& blobs, Transfer& transfer);
  RpcStatus run(const api::Digest& action, api::ActionResult& result, Transfer& transfer);
  Result<store::FarmResult> fetch(const api::ActionResult& result, const Words& outputs, Transfer& transfer);

  BlobStore blobs_;
  store::RemoteSettings settings_;
  Path state_folder_;
  std::mutex sending_tools_;
};

}  // namespace cuweld::remote
