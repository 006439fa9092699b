#include "mcp/pool.h"

#include "mcp/supervisor.h"

namespace mcpd::mcp {

using Supervisors = std::vector<std::shared_ptr<Supervisor>>;

namespace {

// The newest of that name, or null.
std::shared_ptr<Supervisor> find(const Supervisors& supervisors, std::string_view name) {
  const auto found = std::find_if(supervisors.rbegin(), supervisors.rend(),
                                  [&](const auto& each) { return each->server().name == name; });
  return found == supervisors.rend() ? nullptr : *found;
}

Task<Reply> call(const Supervisors& current, std::string name, Request request) {
  if (const auto supervisor = find(current, name)) {
    co_return co_await supervisor->call(std::move(request));
  }
  co_return Reply{
      .outcome = Reply::Outcome::unavailable,
      .problem = fmt::format("No server \"{}\" is configured. The call did not run.", name)};
}

}  // namespace

std::string_view to_string(State state) {
  switch (state) {
    case State::starting:
      return "starting";
    case State::ready:
      return "ready";
    case State::idle:
      return "idle";
    case State::backing_off:
      return "backing off";
    case State::failed:
      return "failed";
  }
  std::unreachable();
}

struct Pool::Members {
  Commons commons;
  Supervisors current;
  Supervisors retired;
  bool stopped = false;
};

Pool::Pool(Executor executor, std::filesystem::path self, std::filesystem::path state_folder,
           OnInput on_input)
    : members_(new Members{.commons = {.executor = executor,
                                       .watcher = {std::move(executor), std::move(self)},
                                       .store = CatalogStore(state_folder /= "catalogs"),
                                       .on_input = std::move(on_input)}}) {}

Pool::~Pool() = default;

void Pool::configure(const std::vector<config::Server>& servers) {
  auto& [commons, current, retired, stopped] = *members_;
  if (stopped) return;
  std::erase_if(retired, [](const auto& each) { return each->ended(); });
  for (const auto& old : current) {
    const auto kept = std::ranges::find(servers, old->server().name, &config::Server::name);
    if (kept != servers.end() && kept->launch == old->server().launch) continue;
    old->retire();
    retired.push_back(old);
  }

  Supervisors next;
  for (const config::Server& server : servers) {
    auto supervisor = find(current, server.name);
    if (supervisor && supervisor->server().launch == server.launch) {
      supervisor->update(server);
    } else {
      supervisor = std::make_shared<Supervisor>(commons, server, find(retired, server.name));
    }
    next.push_back(std::move(supervisor));
  }
  if (next != current) commons.offerings.reset();
  current = std::move(next);
}

Task<> Pool::settle() {
  const Supervisors& current = members_->current;
  for (const auto& supervisor : current) supervisor->nudge();
  // A reload may come during a wait, so each is looked up afresh, and held.
  for (;;) {
    const auto found = std::ranges::find_if_not(current, &Supervisor::settled);
    if (found == current.end()) co_return;
    co_await std::shared_ptr(*found)->settle();
  }
}

std::shared_ptr<const Offerings> Pool::offerings() const {
  auto& cached = members_->commons.offerings;
  if (cached) return cached;
  Offerings offerings;
  for (const auto& each : members_->current) {
    if (each->catalog()) offerings.push_back({each->server(), each->catalog()});
  }
  return cached = std::make_shared<const Offerings>(std::move(offerings));
}

std::vector<Status> Pool::status() const {
  std::vector<Status> all;
  for (const auto& each : members_->current) all.push_back(each->status());
  return all;
}

std::vector<std::string> Pool::unavailable() const {
  std::vector<std::string> names;
  for (const auto& each : members_->current) {
    if (!each->catalog()) names.push_back(each->server().name);
  }
  return names;
}

Task<Reply> Pool::call_tool(std::string server, std::string tool, json::object arguments,
                            OnProgress on_progress) {
  return call(members_->current, std::move(server),
              {.method = "tools/call",
               .params = {{"name", std::move(tool)}, {"arguments", std::move(arguments)}},
               .on_progress = std::move(on_progress)});
}

Task<Reply> Pool::request(std::string server, std::string method, json::object params) {
  return call(members_->current, std::move(server),
              {.method = std::move(method), .params = std::move(params)});
}

Task<> Pool::stop() {
  members_->stopped = true;
  Supervisors all = members_->retired;
  all.insert(all.end(), members_->current.begin(), members_->current.end());
  for (const auto& each : all) each->stop();
  for (const auto& each : all) co_await each->join();
}

}  // namespace mcpd::mcp
