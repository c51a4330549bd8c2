#include "agentd/engine/studios.hpp"

#include "agentd/config/studio_file.hpp"
#include "agentd/engine/playback.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/store/related_runs.hpp"
#include "agentd/store/studios.hpp"
#include "agentd/util/embedded.hpp"
#include "agentd/util/error.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>

namespace agentd::engine {
namespace {

constexpr std::int64_t k_most_studios = 50;

const std::vector<core::Studio>& shipped_studios() {
  static const std::vector<core::Studio> shipped = [] {
    std::vector<core::Studio> all;
    for (const EmbeddedFile& file : embedded_files()) {
      if (file.name.starts_with("templates/studios/")) {
        const auto document = config::Document::parse(std::string(file.content), std::string(file.name));
        const config::Field root(document);
        config::edit_studio(all.emplace_back(core::Studio{.name = root["name"].text()}), root, {});
      }
    }
    return all;
  }();
  return shipped;
}

std::optional<core::Studio> among(const std::vector<core::Studio>& studios, const std::string& name) {
  const auto found =
      std::ranges::find_if(studios, [&](const core::Studio& studio) { return lower(studio.name) == lower(name); });
  return found == studios.end() ? std::nullopt : std::optional(*found);
}

std::optional<core::Studio> own_or_shipped(store::Reader& reader, const std::string& name, const std::string& run_id) {
  const std::optional<core::Studio> own = own_studio(reader, name, run_id);
  return own ? own : among(shipped_studios(), name);
}

std::string no_such_studio(const std::string& name, const std::vector<core::Studio>& studios) {
  Strings names;
  for (const core::Studio& studio : studios) {
    names.push_back(studio.name);
  }
  return fmt::format("{} It is one of: {}", unknown_name("studio", name, names), join(names));
}

void require_room(store::Reader& reader) {
  if (store::count_studios(reader) >= k_most_studios) {
    throw conflict("too_many_studios", fmt::format("there are {} studios, which is the most; remove one first", //
                                                   k_most_studios));
  }
}

/// A soul is earned or written by the user, so a plan cannot give one.
void hire(core::Studio& studio, const config::Field& members, const Strings& agent_names) {
  for (const config::Field& member : members.items()) {
    if (member.is_map()) {
      member.allow_only({"name", "description", "instructions", "skills", "agent"});
    }
    config::add_member(studio, member, agent_names);
  }
}

core::Studio proposed_studio(store::Reader& reader, const config::Field& field, const Strings& agent_names,
                             const std::string& run_id) {
  field.allow_only({"name", "scenario", "members"});
  core::Studio studio{.name = config::read_studio_name(field["name"], "studio")};
  if (own_or_shipped(reader, studio.name, run_id)) {
    field["name"].fail("studio_exists",
                       fmt::format(R"(there is a studio "{}" already; give only its name as "studio", and any new )"
                                   R"(members under "hire", or choose another name)",
                                   studio.name));
  }
  const auto card = config::Document::of({{"scenario", field["scenario"].text()}}, field.where());
  config::edit_studio(studio, config::Field(card), agent_names);
  hire(studio, field["members"], agent_names);
  return studio;
}

/// One that the plan gives to nobody in particular is for every member.
void teach(core::Studio& studio, const config::Field& skill) {
  const std::string name = config::add_skill(studio, skill);
  const auto has_it = [&](const core::Member& member) {
    return std::ranges::any_of(member.skills, [&](const std::string& own) { return lower(own) == lower(name); });
  };
  if (!has_it(studio.leader) && std::ranges::none_of(studio.members, has_it)) {
    for (core::Member& member : studio.members) {
      member.skills.push_back(name);
    }
  }
}

} // namespace

bool has_studios(store::Reader& reader) {
  return store::count_studios(reader) > 0;
}

std::vector<core::Studio> all_studios(store::Reader& reader) {
  std::vector<core::Studio> studios = store::studios(reader);
  for (const core::Studio& shipped : shipped_studios()) {
    if (!among(studios, shipped.name)) {
      studios.push_back(shipped);
    }
  }
  return studios;
}

core::Studio shipped_studio(const std::string& name) {
  if (auto studio = among(shipped_studios(), name)) {
    return std::move(*studio);
  }
  throw not_found("unknown_studio", no_such_studio(name, shipped_studios()));
}

std::optional<core::Studio> own_studio(store::Reader& reader, const std::string& name, const std::string& run_id) {
  const auto playback = playback_of(run_id);
  return playback ? among(playback->studios(), name) : store::stored_studio(reader, name);
}

core::Studio find_studio(store::Reader& reader, const std::string& name, const std::string& run_id) {
  if (auto studio = own_or_shipped(reader, name, run_id)) {
    return std::move(*studio);
  }
  throw not_found("unknown_studio", no_such_studio(name, all_studios(reader)));
}

std::optional<core::Studio> studio_of_plan(store::Reader& reader, const config::Field& plan, const std::string& chosen,
                                           const Strings& agent_names, const std::string& run_id) {
  const config::Field field = plan["studio"];
  const bool is_new = field.is_map() && !field.other_keys({"name"}).empty();
  const std::string name = is_new ? "" : (field.is_map() ? field["name"] : field).text(chosen);
  if (!is_new && name.empty()) {
    for (const char* key : {"hire", "new_skills"}) {
      if (!plan[key].items().empty()) {
        plan[key].fail("invalid_value", fmt::format(R"("{}" adds to a studio, so the plan needs a "studio")", key));
      }
    }
    return std::nullopt;
  }
  std::optional<core::Studio> studio =
      is_new ? proposed_studio(reader, field, agent_names, run_id) : own_or_shipped(reader, name, run_id);
  if (!studio) {
    field.fail("unknown_studio", no_such_studio(name, all_studios(reader)));
  }
  if (studio->revision == 0) {
    require_room(reader);
  }
  hire(*studio, plan["hire"], agent_names);
  if (is_new && studio->members.empty()) {
    field.fail("invalid_value", R"(a new studio needs "members")");
  }
  for (const config::Field& skill : plan["new_skills"].items()) {
    teach(*studio, skill);
  }
  return studio;
}

void save_studio(store::Transaction& transaction, core::Studio studio) {
  const std::optional<core::Studio> stored = store::stored_studio(transaction, studio.name);
  if (stored == studio) {
    return;
  }
  if (!stored) {
    require_room(transaction);
    studio.created_at = platform::timestamp();
  }
  transaction.emit("studio.changed", "", "", {{"name", studio.name}});
  studio.revision = transaction.last_seq(); // It never repeats, even for a studio that was removed and made again.
  store::put_studio(transaction, studio);
}

void delete_studio(store::Transaction& transaction, const std::string& name) {
  const core::Studio studio = find_studio(transaction, name);
  if (studio.revision == 0) {
    throw not_found("unknown_studio",
                    fmt::format(R"("{}" comes with agentd and was never added, so there is nothing to remove)", name));
  }
  if (const std::string run = store::unfinished_run_of_studio(transaction, studio.name); !run.empty()) {
    throw conflict("studio_in_use", fmt::format("{} is using the studio; let it end, or cancel it first", run));
  }
  store::erase_studio(transaction, studio.name);
  transaction.emit("studio.deleted", "", "", {{"name", studio.name}});
}

} // namespace agentd::engine
