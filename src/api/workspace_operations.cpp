#include "agentd/api/views.hpp"
#include "agentd/engine/chat_workspace.hpp"

namespace agentd::api {
namespace {

constexpr std::size_t k_most_shown_bytes = 1U << 20U;

engine::RunSite chat_site_of(const Call& call) {
  const core::Run run = call.engine.read_run(call.text("run"));
  if (!run.is_chat()) {
    throw not_found("unknown_run", fmt::format("{} is not a conversation", run.id));
  }
  return {call.engine, run};
}

Json file_view(const engine::ChatFile& file) {
  return {{"path", file.path}, {"size", file.size}, {"link", file.is_link}};
}

Json snapshot_view(const git::Snapshot& snapshot) {
  Json changes = Json::array();
  for (const git::PathChange& change : snapshot.changes) {
    changes.push_back({{"path", change.path}, {"kind", change.kind}});
  }
  return {{"id", engine::snapshot_id(snapshot)}, {"turn", snapshot.turn},       {"label", snapshot.label},
          {"created_at", snapshot.created_at},   {"changed", snapshot.changed}, {"changes", changes}};
}

Json list_workspace_files(Call& call) {
  const Paging paging(call, k_largest_page);
  return paging.page_of_whole(engine::chat_files(chat_site_of(call), call.text("snapshot")), file_view);
}

Json get_workspace_file(Call& call) {
  const engine::ChatFile file =
      engine::read_chat_file(chat_site_of(call), call.text("snapshot"), call.text("path"), k_most_shown_bytes);
  const bool binary = file.bytes.find('\0') != std::string::npos;
  Json view = file_view(file);
  view.update({{"binary", binary}, {"text", binary ? "" : file.bytes}, {"truncated", file.size > k_most_shown_bytes}});
  return view;
}

Json list_snapshots(Call& call) {
  const Paging paging(call);
  return paging.page(
      engine::chat_snapshots(chat_site_of(call), paging.cursor.value_or(store::k_newest), paging.size + 1),
      snapshot_view, [](const git::Snapshot& last) { return last.number; });
}

Json restore(Call& call) {
  const engine::RunSite site = chat_site_of(call);
  if (call.text("snapshot").empty()) {
    throw bad_input("invalid_argument", "\"snapshot\" must name a snapshot, such as s1");
  }
  Json reply = snapshot_view(engine::restore_chat_workspace(call.engine, site, call.text("snapshot")));
  call.engine.store().write([&](store::Transaction& transaction) {
    transaction.emit("workspace.restored", transaction.run(site.run.id).id, "",
                     {{"restored", call.text("snapshot")}, {"snapshot", reply["id"]}});
    call.remember(transaction, reply);
  });
  return reply;
}

} // namespace

std::vector<Operation> workspace_operations() {
  const Parameter snapshot{"snapshot", Type::text, "Such as s1. The default is the present files."};
  return {
      {.name = "list_conversation_files",
       .summary = "List the files in a conversation's folder.",
       .route = "GET /conversations/{run}/files",
       .parameters = with_paging({run_parameter(), snapshot}),
       .reply = "ConversationFile[]",
       .handler = list_workspace_files},
      {.name = "get_conversation_file",
       .summary = "Read the first megabyte of one of them. For a symlink, that is its target's name.",
       .route = "GET /conversations/{run}/file",
       .parameters = {run_parameter(), {"path", Type::text, "Relative to the folder.", true}, snapshot},
       .reply = "ConversationFileText",
       .handler = get_workspace_file},
      {.name = "list_snapshots",
       .summary = "List the snapshots of a conversation's folder, newest first.",
       .route = "GET /conversations/{run}/snapshots",
       .parameters = with_paging({run_parameter()}),
       .reply = "Snapshot[]",
       .handler = list_snapshots},
      {.name = "restore_snapshot",
       .summary = "Bring back a snapshot's files, between turns. The present ones get a snapshot first.",
       .route = "POST /conversations/{run}/restore",
       .parameters = {run_parameter(), {"snapshot", Type::text, "Such as s1.", true}},
       .reply = "Snapshot",
       .handler = restore},
  };
}

} // namespace agentd::api
