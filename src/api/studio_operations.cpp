#include "agentd/api/views.hpp"
#include "agentd/config/studio_file.hpp"
#include "agentd/config/user_config.hpp"
#include "agentd/engine/studios.hpp"
#include "agentd/store/related_runs.hpp"
#include "agentd/store/studios.hpp"

namespace agentd::api {
namespace {

Json studio_view(store::Reader& reader, const core::Studio& studio) {
  Json view = studio;
  view["stored"] = studio.revision > 0;
  view["runs"] = store::count_runs_of_studio(reader, studio.name);
  return view;
}

Json save(store::Transaction& transaction, const core::Studio& studio) {
  engine::save_studio(transaction, studio);
  return studio_view(transaction, engine::find_studio(transaction, studio.name));
}

core::Member& named_member(const Call& call, core::Studio& studio) {
  core::Member* member = studio.find_member(call.text("member"));
  if (member == nullptr) {
    throw not_found("unknown_member", fmt::format("{}: {}", studio.name,
                                                  unknown_name("member", call.text("member"), studio.member_names())));
  }
  return *member;
}

/// `needed`: without it, the edit could undo what a run has added since the caller looked.
void check_revision(const core::Studio& studio, const config::Field& revision, bool needed) {
  if (needed && !revision.has_value()) {
    throw bad_input("revision_required",
                    fmt::format(R"(this edit replaces what runs add to, so it needs the "revision" of the copy that )"
                                "it was made from; `agentd studios export {}` gives the present one",
                                shell_quote(studio.name)));
  }
  if (revision.has_value() && revision.text() != std::to_string(studio.revision)) {
    throw conflict("stale_studio", fmt::format(R"(nothing was changed: a run or another edit has changed "{}" since )"
                                               "your copy was made. Make your edit again on the present one",
                                               studio.name));
  }
}

/// Returns the studio as it is to be stored.
using Edit = core::Studio (*)(const Call&, store::Reader&, const config::Field& body, const Strings& agent_names);

/// A job, as the body and the user's config are read before the transaction.
template <Edit edit>
Json edit_and_save(Call& call) {
  const Strings agents = config::load_user_config(config::user_config_file(call.environment())).agent_names();
  const auto body = config::Document::parse(call.request.body, call.has("file") ? call.text("file") : "body");
  if (!body.value().is_object()) {
    config::Field(body).fail("invalid_document", R"(it must be a map of keys and values, like "name: research")");
  }
  Json reply;
  call.engine.store().write([&](store::Transaction& transaction) {
    reply = save(transaction, edit(call, transaction, config::Field(body), agents));
    call.remember(transaction, reply);
  });
  return reply;
}

core::Studio create_studio(const Call& call, store::Reader& reader, const config::Field& body, const Strings& agents) {
  const std::string shipped = body["template"].text();
  core::Studio studio = shipped.empty() ? core::Studio() : engine::shipped_studio(shipped);
  const auto given = config::Document::of(call.argument("name"), "name");
  if (call.has("name") || body["name"].has_value() || shipped.empty()) {
    studio.name = config::read_studio_name(call.has("name") ? config::Field(given) : body["name"], "studio");
  }
  if (store::stored_studio(reader, studio.name)) {
    throw conflict("studio_exists",
                   fmt::format(R"(there is a studio "{}" already; edit it, or choose another name)", studio.name));
  }
  config::edit_studio(studio, body, agents);
  return studio;
}

core::Studio change_studio(const Call& call, store::Reader& reader, const config::Field& body, const Strings& agents) {
  core::Studio studio = engine::find_studio(reader, call.text("studio"));
  if (lower(body["name"].text(studio.name)) != lower(studio.name) || body["template"].has_value()) {
    body.either({"template", "name"})
        .fail("invalid_value",
              fmt::format(R"(the studio "{}" cannot be renamed or given a template; add a new one)", studio.name));
  }
  check_revision(studio, body["revision"], config::replaces_what_runs_add(body) || body["skills"].exists());
  config::edit_studio(studio, body, agents);
  return studio;
}

core::Studio add_member(const Call& call, store::Reader& reader, const config::Field& body, const Strings& agents) {
  core::Studio studio = engine::find_studio(reader, call.text("studio"));
  config::add_member(studio, body, agents);
  return studio;
}

core::Studio change_member(const Call& call, store::Reader& reader, const config::Field& body, const Strings& agents) {
  core::Studio studio = engine::find_studio(reader, call.text("studio"));
  core::Member& member = named_member(call, studio);
  check_revision(studio, body["revision"], config::replaces_what_runs_add(body));
  config::edit_member(member, body, agents);
  return studio;
}

Json delete_member(Call& call, store::Transaction& transaction) {
  core::Studio studio = engine::find_studio(transaction, call.text("studio"));
  const std::string name = named_member(call, studio).name;
  if (name == core::k_leader) {
    throw bad_input("invalid_argument", "every studio has a Leader; edit it instead");
  }
  std::erase_if(studio.members, [&](const core::Member& member) { return member.name == name; });
  return save(transaction, studio);
}

Json list_studios(Call& /*call*/, store::Reader& reader) {
  Json items = Json::array();
  for (const core::Studio& studio : engine::all_studios(reader)) {
    items.push_back(studio_view(reader, studio));
  }
  return whole_list(items);
}

Json get_studio(Call& call, store::Reader& reader) {
  return studio_view(reader, engine::find_studio(reader, call.text("studio")));
}

Json delete_studio(Call& call, store::Transaction& transaction) {
  engine::delete_studio(transaction, call.text("studio"));
  return {{"deleted", call.text("studio")}};
}

Json list_studio_runs(Call& call, store::Reader& reader) {
  const Paging paging(call);
  return paging.page(store::runs_of_studio(reader, engine::find_studio(reader, call.text("studio")).name,
                                           paging.cursor.value_or(store::k_newest), paging.size + 1),
                     run_view, [](const core::Run& run) { return store::run_number(run.id); });
}

} // namespace

std::vector<Operation> studio_operations() {
  const Parameter studio{"studio", Type::text, "The studio's name.", true};
  const Parameter member{"member", Type::text, "The member's name, or leader.", true};
  const Parameter file{"file", Type::text, "The file's name, for error messages."};
  return {
      {.name = "list_studios",
       .summary = "The user's studios, and then the shipped ones that are not stored yet.",
       .route = "GET /studios",
       .reply = "Studio[]",
       .handler = list_studios},
      {.name = "create_studio",
       .summary = "Add a studio, from nothing or from a shipped template.",
       .route = "POST /studios",
       .parameters = {{"name", Type::text, "In place of the body's."}, file},
       .body = "StudioEdit",
       .reply = "Studio",
       .status = 201,
       .handler = edit_and_save<create_studio>},
      {.name = "get_studio",
       .summary = "One studio, with its card and members.",
       .route = "GET /studios/{studio}",
       .parameters = {studio},
       .reply = "Studio",
       .handler = get_studio},
      {.name = "change_studio",
       .summary = "Replace the keys that are given. The card's lists, members and skills need the revision.",
       .route = "PATCH /studios/{studio}",
       .parameters = {studio, file},
       .body = "StudioEdit",
       .reply = "Studio",
       .handler = edit_and_save<change_studio>},
      {.name = "delete_studio",
       .summary = "Remove a studio and all that it has learned. Its runs stay.",
       .route = "DELETE /studios/{studio}",
       .parameters = {studio},
       .handler = delete_studio},
      {.name = "add_studio_member",
       .summary = "Hire a member.",
       .route = "POST /studios/{studio}/members",
       .parameters = {studio},
       .body = "MemberEdit",
       .reply = "Studio",
       .status = 201,
       .handler = edit_and_save<add_member>},
      {.name = "change_studio_member",
       .summary = "Replace the keys that are given. Lessons need the studio's revision.",
       .route = "PATCH /studios/{studio}/members/{member}",
       .parameters = {studio, member},
       .body = "MemberEdit",
       .reply = "Studio",
       .handler = edit_and_save<change_member>},
      {.name = "delete_studio_member",
       .summary = "Remove a member with its soul.",
       .route = "DELETE /studios/{studio}/members/{member}",
       .parameters = {studio, member},
       .reply = "Studio",
       .handler = delete_member},
      {.name = "list_studio_runs",
       .summary = "A studio's runs, newest first.",
       .route = "GET /studios/{studio}/runs",
       .parameters = with_paging({studio}),
       .reply = "Run[]",
       .handler = list_studio_runs},
  };
}

} // namespace agentd::api
