#include "agentd/api/dispatcher.hpp"

#include "agentd/api/schema.hpp"
#include "agentd/util/crypto.hpp"

namespace agentd::api {
namespace {

constexpr std::size_t k_longest_key = 255;

void run_and_report(const std::function<Json()>& handler, const Dispatcher::Done& done) {
  Json reply;
  std::exception_ptr error;
  try {
    reply = handler();
  } catch (const std::exception&) {
    error = std::current_exception();
  }
  done(std::move(reply), error);
}

/// The run that a call names although the operation is not for conversations, or "".
std::string run_that_must_be_work(const Operation& operation, const Call& call) {
  if (operation.route.empty()) {
    return call.text("run_id");
  }
  return operation.takes_chats || operation.path().starts_with("/conversations") ? "" : call.text("run");
}

void refuse_chat(const std::string& run_id, store::Reader& reader) {
  if (!run_id.empty() && reader.is_chat(run_id)) {
    throw bad_input(
        "run_is_chat",
        fmt::format(
            "{0} is a conversation, which has no cards, gates or branch; go on with it by `agentd chat --resume {0}`",
            run_id));
  }
}

} // namespace

void Dispatcher::dispatch(const Operation& operation, Request request, const Done& done) {
  try {
    operation.authorize(request.caller.principal, request.caller.role);
    request.arguments = checked_arguments(operation, request.arguments);
    if (request.idempotency_key.size() > k_longest_key) {
      throw bad_input("invalid_argument", fmt::format("an Idempotency-Key may have at most {} bytes", k_longest_key));
    }
    const std::string fingerprint =
        request.idempotency_key.empty() ? "" : sha256_hex(operation.name + dump_json(request.arguments) + request.body);
    start(operation, std::make_shared<Call>(m_engine, m_daemon, std::move(request), fingerprint), done);
  } catch (const std::exception&) {
    done(Json(), std::current_exception());
  }
}

void Dispatcher::start(const Operation& operation, const std::shared_ptr<Call>& call, const Done& done) {
  store::Store& store = m_engine.store();
  const std::string work = run_that_must_be_work(operation, *call);
  if (const auto* query = std::get_if<Query>(&operation.handler)) {
    m_queries.run([&store, query, call, work, done] {
      const auto ask = [&](store::Reader& reader) {
        refuse_chat(work, reader);
        return (*query)(*call, reader);
      };
      run_and_report([&] { return store.read(ask); }, done);
    });
  } else if (const auto* change = std::get_if<Change>(&operation.handler)) {
    const auto reply = std::make_shared<Json>();
    store.submit(
        [change, call, work, reply](store::Transaction& transaction) {
          refuse_chat(work, transaction);
          if (auto earlier = call->earlier_reply(transaction)) {
            *reply = std::move(*earlier);
            return;
          }
          *reply = (*change)(*call, transaction);
          call->remember(transaction, *reply);
        },
        [reply, done](const std::exception_ptr& error) { done(std::move(*reply), error); });
  } else if (const auto* local = std::get_if<Local>(&operation.handler)) {
    m_jobs.run([this, local, call, done] {
      run_and_report([&] { return (*local)(call->request.arguments, m_engine.repository().root); }, done);
    });
  } else {
    m_jobs.run([this, job = std::get<Job>(operation.handler), call, work, done] {
      const auto act = [&] {
        if (!work.empty()) {
          call->read([&](store::Reader& reader) { refuse_chat(work, reader); });
        }
        return run_job(job, *call);
      };
      run_and_report(act, done);
    });
  }
}

Json Dispatcher::run_job(Job job, Call& call) {
  const std::string key = call.request.idempotency_key;
  if (key.empty()) {
    return job(call);
  }
  // A repeat that overtakes its original waits for it, and then gets its reply.
  std::unique_lock lock(m_mutex);
  m_key_released.wait(lock, [&] { return m_keys_in_use.insert(key).second; });
  lock.unlock();
  const std::shared_ptr<void> release(nullptr, [&](void* /*unused*/) {
    const std::lock_guard releasing(m_mutex);
    m_keys_in_use.erase(key);
    m_key_released.notify_all();
  });

  if (auto earlier = m_engine.store().read([&](store::Reader& reader) { return call.earlier_reply(reader); })) {
    return std::move(*earlier);
  }
  Json reply = job(call);
  if (call.needs_remembering()) {
    m_engine.store().write([&](store::Transaction& transaction) { call.remember(transaction, reply); });
  }
  return reply;
}

void Dispatcher::drain() {
  m_jobs.drain();
  m_queries.drain();
}

} // namespace agentd::api
